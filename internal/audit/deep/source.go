package deep

import (
	"context"
	"slices"
	"strings"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
)

// readStretches hashes what the source's records would land as today.
func (a *auditor) readStretches(ctx context.Context) error {
	return a.share(ctx, len(a.stretches), func(ctx context.Context, w *worker, i int32) error {
		s := a.stretches[i]
		kept, err := readSource(ctx, w.supplier, a.cursors[s.cursor], s.Span, func(records []record.Record) error {
			s.held += int64(len(records))
			return a.hashRecords(ctx, w, i, records)
		})
		a.mutex.Lock()
		defer a.mutex.Unlock()
		a.report.Deep.Records += s.held
		switch {
		case kept > s.First:
			s.read = unknown
			a.except(expired, ledger.Part{Cursor: s.cursor, Span: record.Span{First: s.First, Next: kept}})
		case s.read == unknown:
		case s.held < s.read:
			a.except(compacted, s.part())
		default:
			a.whole.add(s.cursor, s.Span)
		}
		return err
	})
}

func (s *stretch) part() ledger.Part { return ledger.Part{Cursor: s.cursor, Span: s.Span} }

func (a *auditor) hashRecords(ctx context.Context, w *worker, i int32, records []record.Record) error {
	c := a.cursors[a.stretches[i].cursor]
	var rejected []int64 // today, in order
	if a.comparesRows() {
		grown := a.hasGrown(c.Topic)
		err := w.hash(ctx, c.Partition, records, func(r *record.Record, hash uint64) {
			e := entry{hash, r.Offset, i, inSource}
			if grown && isFrail(r.Value) {
				e.witness = inSourceFrail
			}
			w.add(e)
		}, func(r *record.Record) {
			rejected = append(rejected, r.Offset)
			w.add(entry{hashRecord(c.Partition, r), r.Offset, i, inSource})
		})
		if err != nil {
			return err
		}
	}
	// A record that is sound today may have been rejected then: by the sink, or for a time that lay too far ahead.
	for n := range records {
		r := &records[n]
		if _, again := slices.BinarySearch(rejected, r.Offset); !again && a.rejected.holds(c.ID, r.Offset) {
			w.add(entry{hashRecord(c.Partition, r), r.Offset, i, maybeRejected})
		}
	}
	return nil
}

func (c *Config) hasGrown(topic string) bool {
	return c.Job.Topic(topic).Format.Infer && c.State.Schemas[topic].Version > 1
}

// recordStanding says whether the output must have a record's row.
func (a *auditor) recordStanding(e entry) standing {
	switch c := a.stretches[e.origin].cursor; {
	case e.witness != inSource || a.unseen.holds(c, e.place) || a.deduped.holds(c, e.place):
		return standing{optional: true}
	case a.changed.holds(c, e.place) || a.redone.holds(c, e.place):
		return standing{true, &rewritten}
	case a.rewound.holds(c, e.place):
		return standing{true, &refilled}
	}
	return standing{}
}

func (a *auditor) judgeStretches() {
	for _, s := range a.stretches {
		p := a.cursors[s.cursor].Partition
		if surplus := s.read != unknown && s.held > s.read; surplus && a.rewound.touches(ledger.Parts{s.part()}) {
			a.except(refilled, s.part())
		} else if surplus {
			a.problem("%s: the source has %d records in offsets %s, but the ledger counts %d", p, s.held, s.Span, s.read)
		}
		if s.excuse != nil {
			a.except(*s.excuse, s.excused...)
		}
		if s.unmatched.Rows > 0 {
			a.report.Deep.Source.add(s.unmatched)
			a.problem("%s: the output lacks %s of the source, at %s%s", p, plural(s.unmatched.Rows, "row"), s.spellPlaces("offset"), a.suspects(s))
		}
	}
}

// suspects names the files that should hold a stretch's missing rows.
func (a *auditor) suspects(s *stretch) string {
	var paths []string
	for _, f := range a.files {
		if f.Live() && len(paths) < maxPlaces && slices.ContainsFunc(s.places, func(offset int64) bool { return f.mayHold(s.cursor, offset) }) {
			paths = append(paths, f.Path)
		}
	}
	if len(paths) == 0 {
		return ""
	}
	return "; the ledger has those offsets in " + strings.Join(paths, ", ")
}
