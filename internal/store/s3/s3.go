// Package s3 is the store for a prefix of a bucket, on Amazon S3 or a server like it.
package s3

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
)

// S3's own limits.
const (
	maxKeyBytes = 1024
	maxParts    = 10_000
)

type limits struct {
	patience time.Duration // with a silent server
	partSize int64
	pageSize int32 // of a listing
}

var defaultLimits = limits{patience: 30 * time.Second, partSize: 32 << 20, pageSize: 1000}

// Store is a store.Store on S3.
type Store struct {
	limits
	client       *s3.Client
	bucket, root string // the root has no slash at either end
	encryption   types.ServerSideEncryption
	kmsKey       *string
	spoolDir     string
	directories  directories
}

// Open returns the store at s3://BUCKET/PREFIX. It reads AWS's standard settings,
// and connects to nothing yet. Each upload keeps one part at a time in spoolDir.
func Open(u *url.URL, settings job.S3, spoolDir string) (*Store, error) {
	return open(u, settings, spoolDir, defaultLimits)
}

func open(u *url.URL, settings job.S3, spoolDir string, l limits) (*Store, error) {
	client, err := newClient(settings, l.patience)
	if err != nil {
		return nil, err
	}
	s := &Store{limits: l, client: client, bucket: u.Host, root: path.Join("/", u.Path)[1:], spoolDir: spoolDir}
	s.encryption = map[job.Encryption]types.ServerSideEncryption{
		job.SSES3: types.ServerSideEncryptionAes256, job.SSEKMS: types.ServerSideEncryptionAwsKms,
	}[settings.Encryption]
	if settings.KMSKey != "" {
		s.kmsKey = &settings.KMSKey
	}
	return s, nil
}

// Create implements store.Store. A failure never leaves part of the file.
func (s *Store) Create(ctx context.Context, name string, content io.Reader) error {
	return s.do(ctx, "create", name, func(key string) error { return s.create(ctx, key, content) })
}

// Move implements store.Store. The file appears whole, and has both names until
// Move succeeds. The same Move again finishes one that was cut short.
func (s *Store) Move(ctx context.Context, from, to string) error {
	return s.rename(ctx, from, to, false)
}

// Replace implements store.Store, as Move does.
func (s *Store) Replace(ctx context.Context, from, to string) error {
	return s.rename(ctx, from, to, true)
}

func (s *Store) rename(ctx context.Context, from, to string, overwrite bool) error {
	source, err := s.locate(from)
	if err != nil {
		return err
	}
	return s.do(ctx, "move "+from+" to", to, func(target string) error { return s.move(ctx, source, target, overwrite) })
}

// Open implements store.Store.
func (s *Store) Open(ctx context.Context, name string, offset int64) (content io.ReadCloser, err error) {
	err = s.do(ctx, "read", name, func(key string) error {
		content, err = s.stream(ctx, key, offset)
		return err
	})
	return content, err
}

// Read implements store.Store.
func (s *Store) Read(ctx context.Context, name string) ([]byte, error) {
	content, err := s.Open(ctx, name, 0)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

// Size implements store.Store.
func (s *Store) Size(ctx context.Context, name string) (size int64, err error) {
	err = s.do(ctx, "stat", name, func(key string) error {
		found, err := s.stat(ctx, key)
		size = found.size
		return err
	})
	return size, err
}

// Written implements store.Store.
func (s *Store) Written(ctx context.Context, name string) (at time.Time, err error) {
	err = s.do(ctx, "stat", name, func(key string) error {
		found, err := s.stat(ctx, key)
		at = found.written
		return err
	})
	return at, err
}

// List implements store.Store.
func (s *Store) List(ctx context.Context, dir string) (names []string, err error) {
	err = s.do(ctx, "list", dir, func(key string) error {
		if names, err = s.list(ctx, key); err != nil || len(names) > 0 {
			return err
		}
		return s.checkDirectory(ctx, key)
	})
	return names, err
}

// Remove implements store.Store.
func (s *Store) Remove(ctx context.Context, name string) error {
	return s.do(ctx, "remove", name, func(key string) error { return s.remove(ctx, key) })
}

// Close implements store.Store.
func (s *Store) Close() error {
	s.client.Options().HTTPClient.(*http.Client).CloseIdleConnections()
	return nil
}

func (s *Store) remove(ctx context.Context, key string) error {
	if _, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.bucket, Key: &key}); !gone(err) {
		return err
	}
	return nil
}

func (s *Store) locate(name string) (string, error) {
	if name != "" && !filepath.IsLocal(name) {
		return "", halt.Errorf(halt.Failed, "the name %q is not under s3://%s/%s", name, s.bucket, s.root)
	}
	key := strings.TrimPrefix(path.Join("/", s.root, name), "/")
	if len(key) > maxKeyBytes || !utf8.ValidString(key) {
		return "", halt.Errorf(halt.Failed, "S3 cannot hold the name %.200q: a key is at most %d bytes of UTF-8", key, maxKeyBytes).
			Try("change sink.url, sink.path or sink.file")
	}
	return key, nil
}

// do calls act with the key of name.
func (s *Store) do(ctx context.Context, verb, name string, act func(key string) error) error {
	key, err := s.locate(name)
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.explain(verb, key, act(key))
}
