package realsvc

import (
	"context"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// S3Server is MinIO. It takes any region, and has one KMS key, "test-key".
type S3Server struct {
	Endpoint             string // http://127.0.0.1:PORT
	AccessKey, SecretKey string
}

// S3 returns the server.
func S3(t testing.TB) S3Server {
	t.Helper()
	u := address(t, "WEIR_TEST_S3")
	secret, _ := u.User.Password()
	return S3Server{(&url.URL{Scheme: u.Scheme, Host: u.Host}).String(), u.User.Username(), secret}
}

// Env returns, as NAME=VALUE, the variables that lead a process to this server and away from the user's own AWS settings.
func (s S3Server) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + s.Endpoint, "AWS_ENDPOINT_URL_S3=" + s.Endpoint, "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=" + s.AccessKey, "AWS_SECRET_ACCESS_KEY=" + s.SecretKey, "AWS_SESSION_TOKEN=",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull, "AWS_EC2_METADATA_DISABLED=true",
	}
}

// Client returns a client that may do anything there.
func (s S3Server) Client() *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: &s.Endpoint, UsePathStyle: true, Region: "us-east-1",
		Credentials: credentials.NewStaticCredentialsProvider(s.AccessKey, s.SecretKey, ""),
	})
}

// Bucket returns the name of an empty bucket, which is removed when the test ends.
func (s S3Server) Bucket(t testing.TB) string {
	t.Helper()
	name, client := strings.ReplaceAll(freshName(), "_", "-"), s.Client()
	_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: aws.String(name)})
	must(t, "making the bucket "+name, err)
	t.Cleanup(func() {
		_, err := client.DeleteBucket(context.Background(), &s3.DeleteBucketInput{Bucket: &name},
			s3.WithAPIOptions(smithyhttp.SetHeaderValue("X-Minio-Force-Delete", "true")))
		must(t, "removing the bucket "+name, err)
	})
	return name
}
