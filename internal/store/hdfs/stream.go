package hdfs

import (
	"bufio"
	"context"
	"errors"
	"io"
)

// Open implements store.Store. The stream holds a session until it ends or is closed.
func (s *Store) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	ctx, cancel := context.WithCancel(ctx)
	out, in := io.Pipe()
	context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	go func() {
		in.CloseWithError(s.do(ctx, "read", name, func(c *session, file string) error { return c.send(in, file, offset) }))
	}()
	content := stream{bufio.NewReader(out), cancel}
	if _, err := content.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		cancel()
		return nil, err
	}
	return content, nil
}

type stream struct {
	*bufio.Reader
	cancel context.CancelFunc
}

func (s stream) Close() error {
	s.cancel()
	return nil
}

func (c *session) send(to io.Writer, file string, offset int64) error {
	reader, err := c.client.Open(file)
	if err != nil {
		return err
	}
	defer reader.Close()
	if _, err := reader.Seek(min(offset, reader.Stat().Size()), io.SeekStart); err != nil {
		return err
	}
	_, err = io.Copy(to, reader)
	return err
}
