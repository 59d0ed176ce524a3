//go:build linux

package main

import (
	"context"
	"path"
	"time"

	"github.com/weir/weir/bench/must"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sqldb"
	"github.com/weir/weir/internal/workload"
)

const commitGap = time.Minute

// age gives a job that has landed its first record a history of so many commits: one for each further record, and a seal for
// each hour. It returns the next offset. It writes as weir ledger rebuild does, many commits to a transaction, and makes no files.
func (j *job) age(commits int64, stream workload.Stream) int64 {
	ctx, db := context.Background(), must.Get(sqldb.Open(j.URL))
	defer func() { must.Do(db.Close()) }()
	l := ledger.New(db, "scale", nil)
	state := must.Get(l.State(ctx))
	own, cursor := must.Get(l.Commits(ctx, 1, state.LastCommit)), &state.Cursors[0]
	model := own[1] // the batch, after the plan
	numbered := func(c ledger.Commit, f ledger.File) *ledger.Commit {
		state.LastCommit, state.Files, state.SinkFiles = state.LastCommit+1, state.Files+1, state.SinkFiles+1
		f.Commit, f.Ordinal = state.LastCommit, 1
		c.ID, c.Number, c.At, c.Files = ledger.NewID(), state.LastCommit, time.UnixMicro(f.Newest), []ledger.File{f}
		return &c
	}
	file := model.Files[0]
	nextCommit := func(sealed bool) *ledger.Commit {
		at := time.UnixMilli(stream.Event(cursor.Next).CreateTime).UTC()
		if at.UnixMicro() >= file.End && !sealed {
			seal := ledger.File{Kind: ledger.Seal, Topic: file.Topic, Bucket: file.Bucket, Staged: file.Staged, Path: file.SealPath, Newest: file.Newest}
			seal.Start, seal.End, seal.SealPath, seal.Number = file.Start, file.End, file.SealPath, 1
			return numbered(ledger.Commit{Kind: ledger.Sealing, Terms: ledger.Terms{Through: state.LastCommit}}, seal)
		}
		span, hour := record.Span{First: cursor.Next, Next: cursor.Next + 1}, at.Truncate(time.Hour)
		file.Bucket = file.Topic + hour.Format("/dt=2006-01-02/hour=15")
		file.Path, file.SealPath = path.Join(file.Bucket, path.Base(file.Path)), path.Join(file.Bucket, path.Base(file.SealPath))
		file.Start, file.End, file.Newest = hour.UnixMicro(), hour.Add(time.Hour).UnixMicro(), at.UnixMicro()
		file.Parts = ledger.Parts{{Cursor: cursor.ID, Span: span, Rows: 1}}
		model.Spans = []ledger.Span{{Cursor: cursor.ID, Kind: ledger.Read, Span: span, Counts: record.Counts{Landed: 1}}}
		cursor.Next, cursor.Newest, state.Totals.Landed = span.Next, file.Newest, span.Next
		return numbered(model, file)
	}
	each := func(write func(*ledger.Commit) error) error {
		for i := range own {
			must.Do(write(&own[i]))
		}
		for sealed := false; state.LastCommit < commits; {
			c := nextCommit(sealed)
			sealed = c.Kind == ledger.Sealing
			must.Do(write(c))
		}
		return nil
	}
	must.Do(l.Restore(ctx, &ledger.Copy{State: state, EachCommit: each}, func(*ledger.Tx) error { return nil }))
	return cursor.Next
}
