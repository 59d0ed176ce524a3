package s3

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
)

const (
	defaultRegion = "us-east-1"
	firstPause    = 100 * time.Millisecond // before a request is sent again
	renewalLead   = time.Minute            // credentials are renewed this long before they expire
)

func newClient(settings job.S3, patience time.Duration) (*s3.Client, error) {
	conf, err := config.LoadDefaultConfig(context.Background(),
		config.WithRegion(settings.Region),
		config.WithDefaultRegion(defaultRegion),
		config.WithLogger(logging.Nop{}),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(patience)), // for those who issue credentials
		config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewalLead }),
	)
	if err != nil {
		return nil, halt.Errorf(halt.Failed, "cannot read the AWS settings: %w", err).Try("correct the AWS_ variables or ~/.aws/config")
	}
	client := s3.NewFromConfig(conf, func(o *s3.Options) {
		if endpoint := cmp.Or(settings.Endpoint, aws.ToString(o.BaseEndpoint)); endpoint != "" {
			endpoint, err = job.ParseEndpoint(endpoint)
			o.BaseEndpoint = &endpoint
		}
		o.UsePathStyle = settings.Addressing == job.PathStyle || settings.Addressing == "" && o.BaseEndpoint != nil
		o.Credentials = &credentials{chain: conf.Credentials}
		o.HTTPClient = impatient(conf.HTTPClient.(*awshttp.BuildableClient), patience)
		o.Retryer = retry.NewStandard(func(o *retry.StandardOptions) {
			o.RateLimiter = ratelimit.None // or its own error would hide the server's
			o.Backoff = retry.BackoffDelayerFunc(pause)
		})
		// Clones refuse the newer checksums. Every upload carries an MD5 instead.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	if err != nil {
		return nil, halt.Errorf(halt.Usage, "AWS_ENDPOINT_URL, or the profile's endpoint_url: %w", err).Try(job.EndpointFix)
	}
	return client, nil
}

// pause is short, since a job waits out what these few tries do not.
func pause(attempt int, _ error) (time.Duration, error) {
	return firstPause*time.Duration(attempt) + rand.N(firstPause), nil
}

// impatient bounds silence, and not a request's length, which depends on its size.
func impatient(base *awshttp.BuildableClient, patience time.Duration) *http.Client {
	transport, dialer := base.GetTransport(), net.Dialer{Timeout: patience / 3}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		link, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return conn{link, patience}, nil
	}
	// HTTP/2 would share a connection, and one request's traffic would hide another's silence.
	transport.Protocols = new(http.Protocols)
	transport.Protocols.SetHTTP1(true)
	transport.TLSClientConfig.NextProtos = nil // the copy still offers HTTP/2
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// conn moves both deadlines at each step, since the reply is awaited all through an upload.
type conn struct {
	net.Conn
	patience time.Duration
}

func (c conn) Read(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.patience)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c conn) Write(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.patience)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

// credentials tells having none, which needs a person, from failing to renew them, which is an outage.
type credentials struct {
	chain     aws.CredentialsProvider
	renewable atomic.Bool // the chain has given some that expire
}

func (c *credentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	found, err := c.chain.Retrieve(ctx)
	if err == nil {
		c.renewable.Store(found.CanExpire)
		return found, nil
	}
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		err = errors.New("the profile's credential_process failed, or printed something else than credentials") // its own error quotes the output
	}
	if c.renewable.Load() || ctx.Err() != nil {
		return found, err
	}
	return found, halt.Errorf(halt.Failed, "found no AWS credentials (%w)", err).
		Try("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or give this machine a role")
}
