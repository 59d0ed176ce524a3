package s3

import (
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"io"
	"io/fs"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/weir/weir/internal/spool"
)

func (s *Store) create(ctx context.Context, key string, content io.Reader) error {
	if err := s.checkParents(ctx, key); err != nil {
		return err
	}
	w := write{Store: s, key: key, id: rand.Text()}
	err := w.upload(ctx, content)
	if !overtaken(err) {
		return err
	}
	// A request that is sent again, because its reply was lost, is refused by its own result.
	switch holder, unknown := s.stat(ctx, key); {
	case gone(unknown):
		return err
	case unknown != nil:
		return unknown
	case holder.id != w.id:
		return fs.ErrExist
	default:
		return nil
	}
}

func (w write) upload(ctx context.Context, content io.Reader) error {
	p := part{spool: spool.New(w.spoolDir)}
	defer p.spool.Close()
	next := func() error { return p.fill(io.LimitReader(interruptible{ctx, content}, w.partSize)) }
	if err := next(); err != nil {
		return err
	}
	if p.body.Size() < w.partSize {
		return w.put(ctx, p.body, p.md5)
	}
	return w.inParts(ctx, func(upload *string, number int32) (*string, bool, error) {
		reply, err := w.client.UploadPart(ctx, &s3.UploadPartInput{
			Bucket: &w.bucket, Key: &w.key, UploadId: upload, PartNumber: &number, Body: p.body, ContentMD5: p.md5,
		})
		if err != nil {
			return nil, false, err
		}
		if err := next(); err != nil {
			return nil, false, err
		}
		return reply.ETag, p.body.Size() > 0, nil
	})
}

// part is content that can be signed and sent again. It waits in a spool, since
// S3's smallest part, times the uploads that run at once, would fill a small job's memory.
type part struct {
	spool *spool.Spool
	body  *io.SectionReader
	md5   *string
}

func (p *part) fill(content io.Reader) (err error) {
	p.spool.Close()
	sum := md5.New()
	p.body, err = p.spool.Keep(io.TeeReader(content, sum))
	p.md5 = aws.String(base64.StdEncoding.EncodeToString(sum.Sum(nil)))
	return err
}

// interruptible refuses to read once its context has ended.
type interruptible struct {
	ctx     context.Context
	content io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.content.Read(p)
}
