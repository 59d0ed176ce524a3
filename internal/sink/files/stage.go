package files

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/bucket"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/spool"
)

// output implements sink.Output.
type output struct {
	sink  *Sink
	spool *spool.Spool
	files []builtFile
}

type builtFile struct {
	ledger.File
	bucket  bucket.Bucket
	extents []spool.Extent
}

func (o *output) add(f ledger.File, b bucket.Bucket, extents []spool.Extent) {
	o.files = append(o.files, builtFile{f, b, extents})
}

func (o *output) Stage(ctx context.Context, c *ledger.Commit) error {
	err := o.sink.InParallel(ctx, len(o.files), func(i int) error { return o.upload(ctx, &o.files[i], c.Claim()) })
	if err != nil {
		return err
	}
	if err := o.name(ctx, c); err != nil {
		return err
	}
	for _, f := range o.files {
		c.Files = append(c.Files, f.File)
	}
	return nil
}

func (o *output) upload(ctx context.Context, f *builtFile, claim ledger.Claim) error {
	if f.Staged != "" {
		return nil
	}
	return o.sink.stage(ctx, &f.File, claim, o.spool.Reader(f.extents))
}

// stage uploads a file, and notes its staged name, size and checksum. It takes
// a new name for each attempt: a failed one may still hold its file open.
func (s *Sink) stage(ctx context.Context, f *ledger.File, claim ledger.Claim, content io.Reader) error {
	name, sum := s.stagingDir()+"/"+stagedName(claim), new(ledger.Checksum)
	if err := s.Store.Create(ctx, name, io.TeeReader(content, sum)); err != nil {
		return err
	}
	f.Staged, f.Size, f.CRC32C = name, sum.Size, sum.CRC32C
	return nil
}

// pipe gives read what write writes, and returns once both have.
func pipe(read func(io.Reader) error, write func(io.Writer) error) error {
	r, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.CloseWithError(write(w))
	}()
	err := read(r)
	r.CloseWithError(err)
	<-done
	return err
}

func (o *output) Close(bool) error {
	o.spool.Close()
	return nil
}

func (s *Sink) stagingDir() string { return stagingDir + "/" + jobDir(s.Job.Name) }

func stagedName(c ledger.Claim) string {
	return fmt.Sprintf("%d-%d-%s.staged", c.Cursor, c.Version, ledger.NewID())
}

func parseClaim(fileName string) (ledger.Claim, bool) {
	parts := strings.Split(fileName, "-")
	if len(parts) != 3 || !strings.HasSuffix(fileName, ".staged") {
		return ledger.Claim{}, false
	}
	cursor, cursorErr := strconv.ParseInt(parts[0], 10, 64)
	version, versionErr := strconv.ParseInt(parts[1], 10, 64)
	return ledger.Claim{Cursor: cursor, Version: version}, cursorErr == nil && versionErr == nil
}
