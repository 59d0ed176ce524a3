package job

import (
	"strings"
	"testing"
)

func onS3(keys string) string { return sinkAt("s3://lake/raw") + "\n  s3: {" + keys + "}" }

func TestS3URLsAsUsersTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"s3://lake/a/b": "s3://lake/a/b", "s3a://lake/a/b/": "s3://lake/a/b", "S3N://lake//a/b": "s3://lake/a/b",
		"s3://my.lake": "s3://my.lake/", "s3://lake/two words/a+b": "s3://lake/two words/a+b",
	} {
		expect(t, mustRead(t, sinkAt(text)).Fingerprint()["sink.url"], want)
	}
}

func TestS3Keys(t *testing.T) {
	const arn = "arn:aws:kms:eu-west-1:111122223333:key/1234abcd-12ab"
	expect(t, mustRead(t, onS3(`endpoint: "HTTP://minio:9000/", region: eu-west-1, addressing: Virtual, kms_key: "`+arn+`"`)).Sink.S3,
		S3{Endpoint: "http://minio:9000", Region: "eu-west-1", Addressing: VirtualStyle, Encryption: SSEKMS, KMSKey: arn})
	expect(t, mustRead(t, onS3("encryption: SSE-S3")).Sink.S3, S3{Encryption: SSES3})
}

func TestBadS3SettingsAreNamedWithoutTheirSecrets(t *testing.T) {
	for text, want := range map[string]string{
		sinkAt("s3:///raw"):                          "bucket's name",
		sinkAt("s3://minio:9000/lake"):               "belongs in sink.s3.endpoint",
		sinkAt("s3a://KEY:hunter2@lake/raw"):         "AWS_SECRET_ACCESS_KEY",
		sinkAt("s3a://KEY:hunter2/x+y@lake/raw"):     "not a valid URL",
		sinkAt("out") + "\n  s3: {region: a}":        "no use unless rows go to S3",
		onS3(`endpoint: "minio:9000"`):               "write http://HOST:PORT",
		onS3(`endpoint: "http://KEY:hunter2@minio"`): "no user, password",
		onS3(`region: "EU (hunter2)"`):               "such as eu-west-1",
		onS3("encryption: sse-s3, kms_key: k"):       "no use with sse-s3",
		onS3("secret_key: hunter2"):                  "unknown key",
	} {
		_, err := read(text)
		if got := message(t, err); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s\ngot %q, want %q and no secret", text, got, want)
		}
	}
}
