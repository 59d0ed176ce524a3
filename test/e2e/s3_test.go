package e2e_test

import (
	"errors"
	"io"
	"net/url"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/weir/weir/test/realsvc"
)

// objectsByETag spares a test that polls from fetching every object each time.
var objectsByETag sync.Map

// objects is files for a sink on S3.
func (r *rig) objects(wanted func(name string) bool) map[string][]byte {
	r.Helper()
	u, err := url.Parse(r.sink)
	r.must(err)
	client, root := realsvc.S3(r).Client(), strings.TrimPrefix(u.Path+"/", "/")
	found := map[string][]byte{}
	for pages := s3.NewListObjectsV2Paginator(client, &s3.ListObjectsV2Input{Bucket: &u.Host, Prefix: &root}); pages.HasMorePages(); {
		page, err := pages.NextPage(r.Context())
		r.must(err)
		for _, listed := range page.Contents {
			name := strings.TrimPrefix(*listed.Key, root)
			if !wanted(name) {
				continue
			}
			if found[name] = nil; strings.HasPrefix(name, "_weir/") {
				continue
			}
			if content, seen := objectsByETag.Load(*listed.ETag); seen {
				found[name] = content.([]byte)
				continue
			}
			object, err := client.GetObject(r.Context(), &s3.GetObjectInput{Bucket: &u.Host, Key: listed.Key})
			if _, gone := errors.AsType[*types.NoSuchKey](err); gone { // a running job retires its own files
				continue
			}
			r.must(err)
			found[name], err = io.ReadAll(object.Body)
			r.must(errors.Join(err, object.Body.Close()))
			objectsByETag.Store(*object.ETag, found[name])
		}
	}
	return found
}
