package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/encoding/httpbinding"
)

// maxLooks bounds how often a move starts again because another write crossed it.
const maxLooks = 4

// emptyMD5 is the sum of no bytes. A bucket with Object Lock takes no upload without one.
const emptyMD5 = "1B2M2Y8AsgTpgAmY7PhCfg=="

func (s *Store) move(ctx context.Context, from, to string, overwrite bool) (err error) {
	if from == to { // it would pass for its own copy, and be removed
		return fs.ErrExist
	}
	for range maxLooks {
		if err = s.tryMove(ctx, from, to, overwrite); !overtaken(err) {
			return err
		}
	}
	// Without its cause, which could pass for the answer that the source is gone.
	return errors.New("its copy keeps failing, as it does if other writes cross it, or if the endpoint's URL holds the bucket's name")
}

func (s *Store) tryMove(ctx context.Context, from, to string, overwrite bool) error {
	holder, err := s.stat(ctx, to)
	if err != nil && !gone(err) {
		return err
	}
	taken := err == nil
	// The source comes second, since what holds the target may be that very file, moved by a rival.
	source, err := s.stat(ctx, from)
	switch {
	case gone(err):
		return s.movedAlready(ctx, to)
	case err != nil:
		return err
	case taken && holder.id == source.identity() && holder.size == source.size:
		// An earlier try, or a rival, got as far as the copy.
	case taken && !overwrite:
		return fs.ErrExist
	default:
		if err := (write{s, to, source.identity(), overwrite}).copy(ctx, source); err != nil {
			return err
		}
	}
	if err := s.remove(ctx, from); err != nil {
		return err
	}
	return s.fence(ctx, to)
}

// movedAlready finishes for whoever removed the source, since the caller is about to take the move as done.
func (s *Store) movedAlready(ctx context.Context, to string) error {
	holder, err := s.stat(ctx, to)
	if err == nil && holder.id != "" {
		err = s.fence(ctx, to)
	}
	if err != nil && !gone(err) {
		return err
	}
	return fs.ErrNotExist
}

// copy uses a multipart upload whatever the size. MinIO and others ignore
// If-None-Match on CopyObject, and only an upload can be stopped by fence.
func (w write) copy(ctx context.Context, source object) error {
	if err := w.checkParents(ctx, w.key); err != nil {
		return err
	}
	if source.size == 0 { // there is no range to copy
		return w.put(ctx, strings.NewReader(""), aws.String(emptyMD5))
	}
	from := httpbinding.EscapePath(w.bucket+"/"+source.key, false)
	return w.inParts(ctx, func(upload *string, number int32) (*string, bool, error) {
		request := &s3.UploadPartCopyInput{
			Bucket: &w.bucket, Key: &w.key, UploadId: upload, PartNumber: &number, CopySource: &from, CopySourceIfMatch: &source.etag,
		}
		first := int64(number-1) * w.partSize
		next := min(first+w.partSize, source.size)
		if source.size > w.partSize { // S3 takes no range of a small object
			request.CopySourceRange = aws.String(fmt.Sprintf("bytes=%d-%d", first, next-1))
		}
		reply, err := w.client.UploadPartCopy(ctx, request)
		if err != nil || reply.CopyPartResult == nil {
			return nil, false, err
		}
		return reply.CopyPartResult.ETag, next < source.size, nil
	})
}

// fence aborts the other uploads to a key, once the source is gone and no new copy can start. A paused
// worker could otherwise finish its copy after the file has been retired, and so bring its rows back.
func (s *Store) fence(ctx context.Context, key string) error {
	// The key itself sorts first under its prefix, and a page holds far more than there are workers.
	page, err := s.client.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{Bucket: &s.bucket, Prefix: &key, EncodingType: types.EncodingTypeUrl})
	if err != nil {
		return err
	}
	if page.IsTruncated == nil {
		return errNotS3
	}
	for _, upload := range page.Uploads {
		listed, err := decodeKey(upload.Key, page.EncodingType)
		if err == nil && listed == key {
			err = s.abort(ctx, key, upload.UploadId)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
