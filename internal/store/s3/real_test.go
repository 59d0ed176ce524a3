//go:build services

package s3

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/internal/store/storetest"
	"github.com/weir/weir/test/realsvc"
)

// large takes two parts.
var large = storetest.Noise(int(testLimits.partSize) + 7)

// lake is a bucket, seen without the store.
type lake struct {
	*testing.T
	server realsvc.S3Server
	client *s3.Client
	bucket string
}

// useMinIO comes before any t.Parallel.
func useMinIO(t *testing.T) {
	for _, variable := range realsvc.S3(t).Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func newLake(t *testing.T) lake {
	server := realsvc.S3(t)
	return lake{t, server, server.Client(), server.Bucket(t)}
}

func (l lake) open(settings job.S3) *Store {
	return openAt(l.T, "s3://"+l.bucket, settings, testLimits)
}

func (l lake) put(key string, content []byte) {
	must(l.client.PutObject(l.Context(), &s3.PutObjectInput{Bucket: &l.bucket, Key: &key, Body: bytes.NewReader(content)}))
}

// holdsOnly checks every object in the bucket.
func (l lake) holdsOnly(want map[string][]byte) {
	l.Helper()
	listed := must(l.client.ListObjectsV2(l.Context(), &s3.ListObjectsV2Input{Bucket: &l.bucket})).Contents
	for _, o := range listed {
		content, wanted := want[*o.Key]
		got := must(io.ReadAll(must(l.client.GetObject(l.Context(), &s3.GetObjectInput{Bucket: &l.bucket, Key: o.Key})).Body))
		if !wanted || !bytes.Equal(got, content) {
			l.Fatalf("%s holds %d bytes that do not belong there", *o.Key, len(got))
		}
	}
	if len(listed) != len(want) {
		l.Fatalf("the bucket holds %d objects, want %d", len(listed), len(want))
	}
}

func (l lake) hasUploads(key string, want int) {
	l.Helper()
	if got := must(l.client.ListMultipartUploads(l.Context(), &s3.ListMultipartUploadsInput{Bucket: &l.bucket, Prefix: &key})).Uploads; len(got) != want {
		l.Fatalf("%d uploads to %s are unfinished, want %d", len(got), key, want)
	}
}

func (l lake) want(got, want error) {
	l.Helper()
	if !errors.Is(got, want) {
		l.Fatalf("got %v, want %v", got, want)
	}
}

func TestRealStore(t *testing.T) {
	useMinIO(t)
	for name, prefix := range map[string]string{"whole bucket": "", "prefix": "/raw data/a+b"} {
		t.Run(name, func(t *testing.T) {
			storetest.Run(t, func(t *testing.T) func() store.Store {
				root := "s3://" + newLake(t).bucket + prefix
				return func() store.Store { return openAt(t, root, job.S3{}, testLimits) }
			})
		})
	}
}

func TestRealEverySizeIsEncryptedAsAsked(t *testing.T) {
	useMinIO(t)
	for want, settings := range map[types.ServerSideEncryption]job.S3{
		"": {}, "AES256": {Encryption: job.SSES3}, "aws:kms": {Encryption: job.SSEKMS, KMSKey: "test-key"},
	} {
		for _, content := range [][]byte{nil, large[:1], large[:testLimits.partSize], large} {
			l := newLake(t)
			s := l.open(settings)
			encrypted := func(key string) {
				l.holdsOnly(map[string][]byte{key: content})
				head := must(l.client.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: &l.bucket, Key: &key}))
				if head.ServerSideEncryption != want || !strings.HasSuffix(aws.ToString(head.SSEKMSKeyId), settings.KMSKey) {
					t.Errorf("%s of %d bytes has encryption %q, want %q", key, len(content), head.ServerSideEncryption, want)
				}
			}
			l.want(s.Create(t.Context(), "staged", bytes.NewReader(content)), nil)
			encrypted("staged")
			l.want(s.Move(t.Context(), "staged", "moved"), nil)
			encrypted("moved")
			l.put("replaced", []byte("old"))
			l.want(s.Replace(t.Context(), "moved", "replaced"), nil)
			encrypted("replaced")
		}
	}
}

func TestRealUploadsTakeLessMemoryThanAPart(t *testing.T) {
	useMinIO(t)
	s := newLake(t).open(job.S3{})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	check(s.Create(t.Context(), "file", io.MultiReader(bytes.NewReader(large), bytes.NewReader(large))))
	check(s.Move(t.Context(), "file", "moved"))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated >= uint64(testLimits.partSize) {
		t.Errorf("three parts took %d bytes in all", allocated)
	}
}

func TestRealFailedUploadsAreAborted(t *testing.T) {
	useMinIO(t)
	l, broken := newLake(t), errors.New("the content broke off")
	s := l.open(job.S3{})
	l.want(s.Create(t.Context(), "file", io.MultiReader(bytes.NewReader(large), iotest.ErrReader(broken))), broken)
	l.put("file", []byte("theirs"))
	l.want(s.Create(t.Context(), "file", bytes.NewReader(large)), fs.ErrExist)
	l.hasUploads("file", 0)
	l.holdsOnly(map[string][]byte{"file": []byte("theirs")})
}

func TestRealEqualContentIsStillForeign(t *testing.T) {
	useMinIO(t)
	l, same := newLake(t), []byte("same")
	s := l.open(job.S3{})
	check(s.Create(t.Context(), "staged", bytes.NewReader(same)))
	check(s.Create(t.Context(), "another job's", bytes.NewReader(same)))
	l.put("theirs", same)
	for _, to := range []string{"theirs", "another job's", "staged"} {
		l.want(s.Move(t.Context(), "staged", to), fs.ErrExist)
	}
	l.holdsOnly(map[string][]byte{"staged": same, "theirs": same, "another job's": same})
}

func TestRealOddKeys(t *testing.T) {
	useMinIO(t)
	l := newLake(t)
	s := l.open(job.S3{})
	l.put("d/", nil) // as a console marks a folder
	l.put("d/empty/", nil)
	names := []string{"a+b c", "100%", "%41", "a?versionId=1", "<&>", "tab\tbell\a", "a:b;c,d@e~", "🙂"}
	for _, name := range names {
		l.want(s.Create(t.Context(), "staged/"+name, strings.NewReader(name)), nil)
		l.want(s.Move(t.Context(), "staged/"+name, "d/"+name), nil)
		if got := must(s.Read(t.Context(), "d/"+name)); string(got) != name {
			t.Errorf("%q holds %q", name, got)
		}
	}
	if got, want := must(s.List(t.Context(), "d")), slices.Sorted(slices.Values(append(names, "empty"))); !slices.Equal(got, want) {
		t.Errorf("listed %q, want %q", got, want)
	}
}

func TestRealRefusalsHalt(t *testing.T) {
	useMinIO(t)
	l := newLake(t)
	for _, err := range everyCall(t.Context(), openAt(t, "s3://no-such-bucket", job.S3{}, testLimits)) {
		wantError(t, err, true, "NoSuchBucket", "create the bucket")
	}
	wantError(t, l.open(job.S3{Encryption: job.SSEKMS, KMSKey: "other"}).Create(t.Context(), "a", strings.NewReader("x")), true, "sink.s3.kms_key")
	for _, variable := range []string{"AWS_SESSION_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_ACCESS_KEY_ID"} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, "hunter2")
			for _, err := range everyCall(t.Context(), l.open(job.S3{})) {
				wantError(t, err, true, variable)
			}
		})
	}
}
