package files

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/sink"
)

// maxSeals keeps a commit of seals a modest transaction.
const maxSeals = 500

// Advance implements sink.Sink. It seals the buckets that the watermarks have passed, and
// at the end of a range it merges the pieces of the others too, so that they can be read.
func (s *Sink) Advance(ctx context.Context, marks plan.Watermarks, land sink.Lander) error {
	if s.Layout == nil {
		return nil
	}
	// Each bucket is dealt with once, so that a stream of late records cannot keep this going.
	done := map[string]bool{}
	for {
		c := &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Sealing}
		out := &sealing{sink: s}
		if err := s.Ledger.View(ctx, func(tx *ledger.Tx) error { return out.gather(tx, c, marks, done) }); err != nil {
			return err
		}
		if len(out.buckets) == 0 {
			return s.announce(ctx, marks[plan.AllTopics].Final)
		}
		if err := land(ctx, c, out); errors.Is(err, ledger.ErrConflict) {
			continue
		} else if err != nil {
			return err
		}
		for _, b := range out.buckets {
			done[b.Key] = true
		}
		out.report(c)
	}
}

// sealing implements sink.Output, for the merges and seals of some buckets.
type sealing struct {
	sink    *Sink
	buckets []*closing
}

// closing is one bucket that is to be sealed or merged.
type closing struct {
	ledger.Unsealed
	complete  bool
	forgotten bool          // the ledger may have forgotten an earlier seal
	last      ledger.File   // its latest seal; the zero File has revision 0
	sample    ledger.File   // any of its files
	visible   []ledger.File // from earlier commits
	pieces    []ledger.File // those that are still to be merged
	merged    []ledger.File
	retires   []ledger.File
}

// gather chooses buckets from one snapshot, which is no older than the one behind the watermarks.
func (o *sealing) gather(tx *ledger.Tx, c *ledger.Commit, marks plan.Watermarks, done map[string]bool) error {
	settings := o.sink.Job.Sink
	o.buckets, c.Terms = nil, ledger.Terms{Revision: tx.Job.Revision, Through: tx.Job.LastCommit, Announce: len(settings.OnSeal.Args) > 0}
	unsealed, err := tx.Unsealed()
	var pieces, size int64
	for _, u := range unsealed {
		complete, ending := o.sink.due(u, marks)
		if done[u.Key] || !complete && u.Redone == 0 && (!ending || u.Pieces == 0) {
			continue
		}
		files, err := tx.Bucket(u.Key)
		if err != nil {
			return err
		}
		b := newClosing(u, files)
		// A seal that lists files which a redo has deleted must not wait for the watermark.
		b.complete = complete || u.Redone > 0 && b.last.Number > 0
		if len(files) == 0 || !b.complete && (!ending || len(b.pieces) == 0) {
			continue
		}
		o.buckets, b.forgotten = append(o.buckets, b), b.last.Number == 0 && u.Start < tx.Job.Horizon
		for _, piece := range b.pieces {
			pieces, size = pieces+1, size+piece.Size
		}
		if len(o.buckets) == maxSeals || pieces >= maxPieces || size >= o.sink.Job.Commit.Bytes {
			break
		}
	}
	return err
}

// due says whether a bucket is complete, and whether a bounded run that reached it is ending.
func (s *Sink) due(u ledger.Unsealed, marks plan.Watermarks) (complete, ending bool) {
	stream, lateness := u.Topic, s.Job.Topic(u.Topic).Time.Lateness
	if !s.Job.Sink.ByTopic() { // any topic may have records for it
		stream, lateness = plan.AllTopics, s.Job.Default.Time.Lateness
		for _, topic := range s.Job.Topics {
			lateness = max(lateness, topic.Time.Lateness)
		}
	}
	mark, read := marks[stream]
	if !read { // nothing says that it is complete, but its pieces must not stay hidden for ever
		return false, marks[plan.AllTopics].Final
	}
	return mark.Passed(u.Start, u.End, lateness), mark.Final && u.Start <= mark.Reached
}

func newClosing(u ledger.Unsealed, files []ledger.File) *closing {
	b := &closing{Unsealed: u}
	for _, f := range files {
		switch b.sample = f; {
		case f.Kind == ledger.Seal:
			b.last = f
		case f.Live() && f.Hidden:
			b.pieces = append(b.pieces, f)
		case f.Live():
			b.visible = append(b.visible, f)
		}
	}
	return b
}

func (o *sealing) Stage(ctx context.Context, c *ledger.Commit) error {
	s := o.sink
	if err := s.mergeAll(ctx, c, o.buckets); err != nil {
		return err
	}
	named := &output{sink: s}
	for _, b := range o.buckets {
		for _, f := range b.merged {
			named.add(f, s.Layout.Named(f.Bucket), nil)
		}
	}
	if err := named.Stage(ctx, c); err != nil {
		return err
	}
	// Seals list the names, so they are staged anew whenever those are chosen anew.
	var seals []ledger.File
	var listed [][]ledger.File
	merged := c.Files
	c.Retires, c.Late = nil, 0
	for _, b := range o.buckets {
		if err := s.recallSeal(ctx, b); err != nil {
			return err
		}
		files := slices.Concat(b.visible, merged[:len(b.merged)])
		merged, c.Retires = merged[len(b.merged):], append(c.Retires, b.retires...)
		if b.complete {
			seals, listed = append(seals, s.nextSeal(b, files)), append(listed, files)
		}
		if b.complete && b.last.Number > 0 {
			c.Late += b.Rows
		}
		if b.complete && b.last.Commit > 0 {
			c.Retires = append(c.Retires, b.last)
		}
	}
	err := s.InParallel(ctx, len(seals), func(i int) error {
		text, err := json.MarshalIndent(s.sealContent(seals[i], listed[i]), "", "  ")
		if err != nil {
			return err
		}
		return s.stage(ctx, &seals[i], c.Claim(), bytes.NewReader(append(text, '\n')))
	})
	c.Files = append(c.Files, seals...)
	return err
}

func (o *sealing) Close(bool) error { return nil }

func (o *sealing) report(c *ledger.Commit) {
	for _, f := range c.Files {
		if f.Kind == ledger.Seal {
			o.sink.Log.Info("sealed", "bucket", f.Bucket, "rows", f.Rows, "revision", f.Number, "late", f.Late)
		} else {
			o.sink.Log.Info("merged", "file", f.Path, "rows", f.Rows)
		}
	}
}

func (s *Sink) nextSeal(b *closing, files []ledger.File) ledger.File {
	seal := ledger.File{Kind: ledger.Seal, Bucket: b.sample.Bucket, Path: b.sample.SealPath}
	seal.Start, seal.End, seal.SealPath, seal.Number = b.Start, b.End, b.sample.SealPath, b.last.Number+1
	if s.Job.Sink.ByTopic() {
		seal.Topic = b.Topic
	}
	if b.last.Number > 0 {
		seal.Late = b.last.Late + b.Rows
	}
	seal.Newest = b.Start
	for _, f := range files {
		seal.Rows, seal.Newest = seal.Rows+f.Rows, max(seal.Newest, f.Newest)
	}
	return seal
}
