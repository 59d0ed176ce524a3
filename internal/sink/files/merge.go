package files

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/spool"
)

const (
	// maxPieces is the most that go into one file. It bounds a Parquet footer, and the memory that builds it.
	maxPieces = 10_000

	// maxMerges is how many buckets are merged at once. They take no turns from the lanes' transfers.
	maxMerges = 2
)

// mergeAll stages the merged files of each bucket. A repeated call does what is left.
func (s *Sink) mergeAll(ctx context.Context, c *ledger.Commit, buckets []*closing) error {
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(maxMerges)
	for _, b := range buckets {
		group.Go(func() (err error) {
			for len(b.pieces) > 0 && err == nil {
				if err = failed.Err(); err == nil {
					err = s.mergeNext(ctx, c.Claim(), b)
				}
			}
			return err
		})
	}
	err := group.Wait()
	if !halt.Is(err) {
		return err
	}
	// The pieces are also gone if another worker has merged them.
	state, stateErr := s.Ledger.State(ctx)
	if stateErr != nil {
		return stateErr
	}
	if state.Revision != c.Revision {
		return ledger.ErrConflict
	}
	return err
}

// mergeNext makes one file of as many of the bucket's pieces as fit in one.
func (s *Sink) mergeNext(ctx context.Context, claim ledger.Claim, b *closing) error {
	scratch := spool.New(s.SpoolDir)
	defer scratch.Close()
	var copies []*io.SectionReader
	var size int64
	for _, piece := range b.pieces[:min(len(b.pieces), maxPieces)] {
		if size += piece.Size; len(copies) > 0 && (size > s.Job.Sink.MaxFileSize || piece.Compression != b.pieces[0].Compression) {
			break
		}
		content, err := s.fetchPiece(ctx, piece, scratch)
		if err != nil {
			return err
		}
		copies = append(copies, content)
	}
	codec := s.Codec(job.Compression(b.pieces[0].Compression))
	n, err := codec.Joinable(copies)
	if err != nil {
		return halt.Errorf(halt.Failed, "cannot merge the pieces of %s: %w", b.sample.Bucket, err)
	}
	merged := Union(b.pieces[:n])
	err = pipe(func(content io.Reader) error { return s.stage(ctx, &merged, claim, content) },
		func(w io.Writer) error { return codec.Join(w, copies[:n]) })
	if err != nil {
		return err
	}
	b.merged, b.retires, b.pieces = append(b.merged, merged), append(b.retires, b.pieces[:n]...), b.pieces[n:]
	return nil
}

// fetchPiece copies a piece to the spool, and halts unless it is as it was committed.
func (s *Sink) fetchPiece(ctx context.Context, piece ledger.File, scratch *spool.Spool) (*io.SectionReader, error) {
	kept, intact, err := s.Fetch(ctx, piece, scratch)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, s.spoiled(piece, "is missing")
	}
	if err == nil && !intact {
		return nil, s.spoiled(piece, "has changed since it was committed")
	}
	return kept, err
}

func (s *Sink) spoiled(piece ledger.File, how string) error {
	return halt.Errorf(halt.Mismatch, "%s/%s %s, and holds %d records of %s", s.Root, piece.Path, how, piece.Rows, piece.Bucket).
		Try("put it back; or land the bucket again: weir redo JOB --from %s --to %s; or give those records up: weir forget JOB --file %s",
			plan.Stamp(piece.Start), plan.Stamp(piece.End), piece.Path)
}

// Union describes a file that holds the rows of others, which share a bucket. It has no names or bytes yet.
func Union(files []ledger.File) ledger.File {
	first := files[0]
	union := ledger.File{Kind: first.Kind, Topic: first.Topic, Bucket: first.Bucket}
	union.Start, union.SealPath, union.Recipe, union.Timing = first.Start, first.SealPath, first.Recipe, first.Timing
	union.Compression = first.Compression
	shared := func(a, b string) string {
		if a != b {
			return ""
		}
		return a
	}
	for _, f := range files {
		union.Topic, union.Recipe, union.Timing = shared(union.Topic, f.Topic), shared(union.Recipe, f.Recipe), shared(union.Timing, f.Timing)
		union.Start, union.End, union.Newest = min(union.Start, f.Start), max(union.End, f.End), max(union.Newest, f.Newest)
		union.Rows += f.Rows
		for _, part := range f.Parts {
			union.Parts = union.Parts.With(part)
		}
	}
	return union
}
