package s3

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// maxDirectories bounds how many a store remembers.
const maxDirectories = 4096

func (s *Store) list(ctx context.Context, dir string) ([]string, error) {
	prefix := strings.TrimPrefix(dir+"/", "/")
	pages := s3.NewListObjectsV2Paginator(s.client, &s3.ListObjectsV2Input{
		Bucket: &s.bucket, Prefix: &prefix, Delimiter: aws.String("/"), MaxKeys: &s.pageSize,
		EncodingType: types.EncodingTypeUrl, // XML cannot hold every key
	})
	var names []string
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		if page.IsTruncated == nil || *page.IsTruncated != pages.HasMorePages() {
			return nil, errNotS3
		}
		for _, listed := range keysOf(page) {
			key, err := decodeKey(listed, page.EncodingType)
			if err != nil {
				return nil, err
			}
			// Consoles and Hadoop mark a directory with an object that is named as its prefix.
			if name := strings.TrimSuffix(strings.TrimPrefix(key, prefix), "/"); name != "" {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func keysOf(page *s3.ListObjectsV2Output) (keys []*string) {
	for _, file := range page.Contents {
		keys = append(keys, file.Key)
	}
	for _, dir := range page.CommonPrefixes {
		keys = append(keys, dir.Prefix)
	}
	return keys
}

func decodeKey(listed *string, encoding types.EncodingType) (string, error) {
	if encoding != types.EncodingTypeUrl {
		return aws.ToString(listed), nil
	}
	return url.QueryUnescape(aws.ToString(listed))
}

// checkParents refuses a key below a file. S3 would take it, but Hadoop's readers would not find it.
func (s *Store) checkParents(ctx context.Context, key string) error {
	dir := path.Dir(key)
	if dir == "." || len(dir) < len(s.root) || s.directories.has(dir) {
		return nil
	}
	if err := s.checkParents(ctx, dir); err != nil {
		return err
	}
	if err := s.checkDirectory(ctx, dir); err != nil {
		return err
	}
	s.directories.add(dir)
	return nil
}

func (s *Store) checkDirectory(ctx context.Context, dir string) error {
	if dir == "" {
		return nil
	}
	isFile, err := s.occupied(ctx, dir)
	if isFile {
		return fmt.Errorf("%s: %w", dir, errNotDirectory)
	}
	return err
}

// directories holds the keys that were lately found not to be files.
type directories struct {
	mu   sync.Mutex
	keys map[string]bool
}

func (d *directories) has(key string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.keys[key]
}

func (d *directories) add(key string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.keys == nil || len(d.keys) == maxDirectories {
		d.keys = map[string]bool{}
	}
	d.keys[key] = true
}
