package files

import (
	"context"
	"errors"
	"io"

	"github.com/weir/weir/internal/bucket"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/spool"
)

// This file is what a sink that keeps a table over the files needs of them.

// ErrSuperseded is from Contents.Open. Another engine has rewritten or deleted the file's rows, as it may in a table.
var ErrSuperseded = errors.New("another engine has taken the file out of its table")

// Put gives a small private file its whole content, in place of any that it had.
func (s *Sink) Put(ctx context.Context, name string, content io.Reader) error {
	draft := probesDir + "/" + ledger.NewID() // where what a killed worker leaves is swept
	if err := s.Store.Create(ctx, draft, content); err != nil {
		return err
	}
	return s.Store.Replace(ctx, draft, name)
}

// Built is a file that was made without a builder. Its Bucket is its directory.
type Built struct {
	ledger.File
	Extents []spool.Extent
}

// OutputOf returns output that holds the files, and owns their spool.
func (s *Sink) OutputOf(built []Built, in *spool.Spool) sink.Output {
	out := &output{sink: s, spool: in}
	for _, f := range built {
		out.add(f.File, bucket.Bucket{Dir: f.Bucket}, f.Extents)
	}
	return out
}

// Fetch copies a file to a spool. It reports whether the copy is as it was committed.
func (s *Sink) Fetch(ctx context.Context, f ledger.File, scratch *spool.Spool) (_ *io.SectionReader, intact bool, _ error) {
	content, err := s.Open(ctx, f)
	if err != nil {
		return nil, false, err
	}
	defer content.Close()
	var sum ledger.Checksum
	kept, err := scratch.Keep(io.TeeReader(content, &sum))
	return kept, sum == f.Checksum(), err
}
