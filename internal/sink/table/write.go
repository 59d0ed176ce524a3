package table

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/infer"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/sqldb"
	"github.com/weir/weir/internal/state"
)

const (
	// Attempts double in size, so that a slow table is noticed in time. A refusal has one sent again, in halves.
	firstAttempt, largestAttempt = 256, 16_384

	maxRefusals = 2000             // in one transaction; the batch is cut short there
	patience    = 30 * time.Second // likewise
)

func (b *batch) Stage(_ context.Context, c *ledger.Commit) error {
	kind := ledger.Appended
	if len(b.sink.Key) > 0 {
		kind = ledger.Merged
	}
	for _, p := range b.parts {
		c.Files = append(c.Files, ledger.File{Kind: kind, Topic: p.topic, Path: p.Name, Rows: int64(len(p.changes))})
	}
	c.Effects = append(c.Effects, func(tx *ledger.Tx) error {
		w := writer{tx: tx, sink: b.sink, commit: c, refused: map[*change]string{}, began: time.Now()}
		for _, p := range b.parts {
			if err := w.writePart(p); err != nil {
				return fmt.Errorf("the table %s: %w", p.Name, err)
			}
		}
		return w.verdict()
	})
	b.rejects.Stage(b.sink.Job.Name, c)
	return nil
}

func (*batch) Close(bool) error { return nil }

// writer is one try at writing a batch.
type writer struct {
	tx      *ledger.Tx
	sink    *Sink
	commit  *ledger.Commit
	logs    map[record.Partition]logID
	refused map[*change]string
	began   time.Time
	written []*change

	table sqldb.Table // of the part in hand
	nulls sqldb.Row   // for the columns that it has beyond the part's own
}

func (w *writer) writePart(p *part) error {
	// A table's scope also shows that rows have landed in it.
	scope, err := state.Open(w.tx, state.Positions, p.Name)
	if err != nil {
		return err
	}
	changes := make([]*change, 0, len(p.changes))
	for i := range p.changes {
		if c := &p.changes[i]; !c.superseded || c.key != "" {
			changes = append(changes, c)
		}
	}
	if w.table, w.nulls = p.Table, nil; len(w.sink.Key) > 0 && !w.sink.Results {
		if changes, err = w.advancePositions(scope, changes); err == nil {
			err = w.addNewerColumns(p)
		}
	}
	last := slices.DeleteFunc(slices.Clone(changes), func(c *change) bool { return c.superseded })
	for size := firstAttempt; len(last) > 0 && err == nil; size = min(2*size, largestAttempt) {
		if len(w.written) > 0 && time.Since(w.began) > patience && !w.sink.Results {
			return w.tooSlow()
		}
		n := min(size, len(last))
		err, w.written, last = w.sift(last[:n]), append(w.written, last[:n]...), last[n:]
	}
	if err != nil || len(w.refused) == 0 || len(w.refused) >= maxRefusals || len(w.sink.Key) == 0 {
		return err
	}
	return w.retrace(p, changes)
}

// retrace writes every change of the refused keys, in order. The last may have needed those before it, as
// when two rows swap a unique value. And if they are all refused, one redo is then enough.
func (w *writer) retrace(p *part, changes []*change) (err error) {
	keys := map[string]bool{}
	maps.DeleteFunc(w.refused, func(c *change, _ string) bool {
		keys[c.key] = keys[c.key] || c.part == p
		return c.part == p
	})
	for i := 0; i < len(changes) && err == nil; i++ {
		if keys[changes[i].key] {
			err = w.sift(changes[i : i+1])
		}
	}
	return err
}

// addNewerColumns has an upsert clear the columns that other workers have inferred since its rows were
// read. Its records have no such fields, so what the table holds there is from an older version.
func (w *writer) addNewerColumns(p *part) error {
	format := w.sink.Job.Topic(p.topic).Format
	if !format.Infer {
		return nil
	}
	learnt, err := w.tx.Learnt(p.topic)
	if err != nil {
		return err
	}
	var d sqldb.Description
	for _, c := range infer.Columns(format.Columns, learnt, []string{job.RescuedColumn}) {
		name := w.sink.column(c.Name)
		if slices.ContainsFunc(p.Columns, func(own sqldb.Column) bool { return strings.EqualFold(own.Name, name) }) {
			continue
		}
		if d.Columns == nil {
			if d, err = w.tx.Describe(p.Name); err != nil {
				return err
			}
		}
		if i := find(d, name); i >= 0 && !d.Columns[i].NotNull {
			w.table.Columns, w.nulls = append(slices.Clip(w.table.Columns), sqldb.Column{Name: d.Columns[i].Name}), w.nulls.Null()
		}
	}
	return nil
}

// tooSlow has the batch, and all later ones, cut down to half of what the table took in the time.
func (w *writer) tooSlow() error {
	half, until := w.written[:(len(w.written)+1)/2], map[record.Partition]int64{}
	for _, c := range half {
		until[c.origin()] = c.offset + 1
	}
	w.sink.slowRows.Store(int64(len(half)))
	return &sink.Reread{Cause: fmt.Sprintf("the table took %s for %d rows, so batches will be smaller", time.Since(w.began).Round(time.Second), len(w.written)), Until: until}
}

// advancePositions returns the changes that are newer than what the table has had.
func (w *writer) advancePositions(scope state.Scope, changes []*change) (_ []*change, err error) {
	if w.logs == nil {
		if w.logs, err = logsOf(w.tx, w.commit); err != nil {
			return nil, err
		}
	}
	newer, entries, err := newerThanStored(w.tx, scope, w.logs, changes)
	if err != nil {
		return nil, err
	}
	return newer, scope.Put(w.tx, entries)
}

func (w *writer) write(changes []*change) error {
	var gone []sqldb.Row
	rows := make([]sqldb.Row, 0, len(changes))
	for _, c := range changes {
		if c.deletes {
			gone = append(gone, c.row)
		} else {
			rows = append(rows, append(c.row, w.nulls...)) // a kept row has no room, so this copies it
		}
	}
	keys := len(w.sink.Key)
	if keys == 0 && !w.sink.Replaces {
		return w.tx.Load(w.table, rows)
	}
	if err := w.tx.Delete(w.table, keys, gone); err != nil {
		return err
	}
	return w.tx.Upsert(w.table, keys, rows)
}
