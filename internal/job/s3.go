package job

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

// S3 holds what a job sets for S3. An empty setting is left to AWS's standard ones, or to the bucket.
type S3 struct {
	Endpoint, Region string
	Addressing       Addressing
	Encryption       Encryption
	KMSKey           string
}

// Addressing says where a request names its bucket.
type Addressing string

// The kinds of addressing.
const (
	PathStyle    Addressing = "path"    // HOST/BUCKET/KEY
	VirtualStyle Addressing = "virtual" // BUCKET.HOST/KEY
)

// Encryption is a kind of server-side encryption.
type Encryption string

// The kinds of encryption.
const (
	SSES3  Encryption = "sse-s3"
	SSEKMS Encryption = "sse-kms"
)

// EndpointFix says how to write an S3 server's address.
const EndpointFix = "write http://HOST:PORT or https://HOST, with no user, password or bucket"

var (
	bucketName = regexp.MustCompile(`^[\w.-]{3,255}$`) // old buckets and clones allow more than AWS does today
	regionName = regexp.MustCompile(`^[A-Za-z0-9-]{1,63}$`)
	kmsKeyName = regexp.MustCompile(`^[\w:/.-]+$`)
)

func s3Keys(s *S3) table {
	return table{
		"sink.s3.endpoint":   into(&s.Endpoint, text(ParseEndpoint, EndpointFix)),
		"sink.s3.region":     into(&s.Region, matching(regionName, "a region", "write its code, such as eu-west-1")),
		"sink.s3.addressing": into(&s.Addressing, oneOf(PathStyle, VirtualStyle)),
		"sink.s3.encryption": into(&s.Encryption, oneOf(SSES3, SSEKMS)),
		"sink.s3.kms_key":    into(&s.KMSKey, matching(kmsKeyName, "a KMS key's name", "write its id, its ARN or alias/NAME")),
	}
}

// matching makes a parser that never repeats its text, which may be a key pasted in the wrong place.
func matching(form *regexp.Regexp, what, fix string) parser[string] {
	return text(func(s string) (string, error) {
		if s = strings.TrimSpace(s); form.MatchString(s) {
			return s, nil
		}
		return "", errors.New("it is not " + what)
	}, fix)
}

// ParseEndpoint checks an S3 server's address. Its error shows none of it.
func ParseEndpoint(address string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsAny(address, "@?#") {
		return "", errors.New("it is not a server's URL")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

// s3Scheme turns Hadoop's names for S3 into ours, so that a job is the same under each.
func s3Scheme(scheme string) string {
	if scheme == "s3a" || scheme == "s3n" {
		return "s3"
	}
	return scheme
}

func badBucket(v value) error {
	return v.errorf("%s does not start with a bucket's name", v.name).Try("write s3://BUCKET/PREFIX; a server's address belongs in sink.s3.endpoint")
}

// finishS3 checks the keys against each other, and against the sink.
func (s *Sink) finishS3(given settings) error {
	switch {
	case s.S3 != S3{} && s.URL.Scheme != "s3":
		return given["sink.s3"].errorf("sink.s3 has no use unless rows go to S3").Try("remove it, or change sink.url")
	case s.S3.KMSKey == "":
	case s.S3.Encryption == SSES3:
		return given["sink.s3.kms_key"].errorf("sink.s3.kms_key has no use with sse-s3").Try("remove it, or set `encryption: sse-kms`")
	default:
		s.S3.Encryption = SSEKMS
	}
	return nil
}
