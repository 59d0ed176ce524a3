package kinesis

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/source"
)

const (
	patience    = 20 * time.Second       // for one request
	resendPause = 200 * time.Millisecond // a shard takes five calls a second
	renewalLead = time.Minute            // credentials are renewed this long before they expire
)

var refusals = []string{
	"AccessDeniedException", "ExpiredTokenException", "InvalidSignatureException", "UnrecognizedClientException",
	"KMSAccessDeniedException", "KMSDisabledException", "KMSNotFoundException", "KMSInvalidStateException", "KMSOptInRequired",
}

func newClient(settings job.Kinesis, serverTime *clock) (*kinesis.Client, error) {
	conf, err := config.LoadDefaultConfig(context.Background(),
		config.WithRegion(settings.Region),
		config.WithLogger(logging.Nop{}),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(patience)),
		config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewalLead }),
	)
	if err != nil {
		return nil, halt.Errorf(halt.Failed, "cannot read the AWS settings: %w", err).Try("correct the AWS_ variables or ~/.aws/config")
	}
	if conf.Region == "" {
		return nil, halt.Errorf(halt.Usage, "the stream %s has no region", settings.Stream).Try("set source.kinesis.region, or AWS_REGION")
	}
	client := kinesis.NewFromConfig(conf, func(o *kinesis.Options) {
		if settings.Endpoint != "" {
			o.BaseEndpoint = &settings.Endpoint
		} else if o.BaseEndpoint != nil {
			_, err = job.ParseEndpoint(*o.BaseEndpoint)
		}
		o.Credentials = credentials{conf.Credentials}
		o.HTTPClient = dated{conf.HTTPClient, serverTime}
		o.Retryer = retry.NewStandard(func(o *retry.StandardOptions) {
			o.RateLimiter = ratelimit.None // or its own error would hide the server's
			o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
				return resendPause*time.Duration(attempt) + rand.N(resendPause), nil
			})
		})
	})
	if err != nil {
		return nil, halt.Errorf(halt.Usage, "AWS_ENDPOINT_URL, or the profile's endpoint_url: %w", err).Try(job.EndpointFix)
	}
	return client, nil
}

// dated sets a clock by the replies that it gets.
type dated struct {
	client aws.HTTPClient
	clock  *clock
}

func (d dated) Do(request *http.Request) (*http.Response, error) {
	reply, err := d.client.Do(request)
	if err == nil && reply.StatusCode == http.StatusOK {
		if date, err := http.ParseTime(reply.Header.Get("Date")); err == nil {
			d.clock.set(date)
		}
	}
	return reply, err
}

// credentials makes having none a refusal.
type credentials struct{ chain aws.CredentialsProvider }

func (c credentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	found, err := c.chain.Retrieve(ctx)
	if err == nil || ctx.Err() != nil {
		return found, err
	}
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		err = errors.New("the profile's credential_process failed") // its own error quotes the output
	}
	return found, &source.Refusal{
		Cause: fmt.Errorf("found no AWS credentials (%w)", err),
		Next:  "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or give this machine a role",
	}
}

// code returns the name that the server gave an error, if it gave one.
func code(err error) string {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return answer.ErrorCode()
	}
	return ""
}

// explain tells a refusal from an outage.
func explain(err error) error {
	switch name := code(err); {
	case name == "InvalidSignatureException": // its message repeats the request, with the session's token
		return &source.Refusal{Cause: errors.New("the server refused the request's signature"), Next: "check the AWS secret key, and this machine's clock"}
	case slices.Contains(refusals, name):
		return &source.Refusal{Cause: err, Next: "check the AWS credentials, and that they have the permissions in docs/kinesis.md"}
	}
	return err
}
