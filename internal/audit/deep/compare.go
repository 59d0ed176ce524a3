package deep

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
)

const (
	maxPlaces = 8   // the offsets or rows that a problem names
	maxAlike  = 256 // of rows that are alike, those that are kept in order to say which one is amiss

	contextEvery = 1 << 16 // entries
)

// finding is the rows of a file or a stretch that the other side lacks.
type finding struct {
	unmatched Digest
	places    []int64 // the lowest, in order

	excuse *exception // why some others are no fault
}

func (f *finding) note(e entry, rows int64) {
	f.unmatched.add(digestOf(e.hash, rows))
	if i, known := slices.BinarySearch(f.places, e.place); !known && i <= maxPlaces {
		f.places = slices.Insert(f.places[:min(len(f.places), maxPlaces)], i, e.place)
	}
}

func (f *finding) spellPlaces(noun string) string {
	if len(f.places) > 1 {
		noun += "s"
	}
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(f.places[:min(len(f.places), maxPlaces)]), "[]"), " ", ", ")
	if len(f.places) > maxPlaces {
		list += " and more"
	}
	return noun + " " + list
}

// standing says what it means if the other side lacks a row. The zero value is a fault.
type standing struct {
	optional bool
	excuse   *exception // nil if there is nothing more to report
}

type sighting struct {
	entry
	standing
}

// side is the rows with one hash, in the source or in the output.
type side struct {
	all, required int64
	some          []sighting // the first, and always one that is required if any is
}

func (s *side) add(e entry, st standing) {
	if len(s.some) < maxAlike || !st.optional && s.required == 0 {
		s.some = append(s.some, sighting{e, st})
	}
	if s.all++; !st.optional {
		s.required++
	}
}

// group is all sightings of one hash.
type group struct {
	hash           uint64
	source, output side
	heldBack       int64
	strays         map[int32]int64 // rows, by stray
}

// compare goes through both sides in the order of their hashes.
func (a *auditor) compare(ctx context.Context) error {
	var sorters []*sorter
	for _, w := range a.workers {
		sorters = append(sorters, w.sorter)
	}
	standings := make([]standing, len(a.files))
	for i, f := range a.files {
		standings[i] = a.fileStanding(f)
	}
	g, seen := group{strays: map[int32]int64{}}, 0
	err := merge(sorters, func(e entry) error {
		if e.hash != g.hash {
			a.weigh(&g)
			clear(g.strays)
			g = group{hash: e.hash, source: side{some: g.source.some[:0]}, output: side{some: g.output.some[:0]}, strays: g.strays}
		}
		switch e.witness {
		case inFile:
			g.output.add(e, standings[e.origin])
		case heldBack:
			g.heldBack++
		case inStray:
			g.strays[e.origin]++
		default:
			g.source.add(e, a.recordStanding(e))
		}
		if seen++; seen%contextEvery == 0 {
			return ctx.Err()
		}
		return nil
	})
	a.weigh(&g)
	return err
}

// weigh judges rows that are alike by their numbers alone, so that no wrong pairing can fail an audit.
func (a *auditor) weigh(g *group) {
	matched := digestOf(g.hash, min(g.source.all, g.output.all))
	a.report.Deep.Source.add(matched)
	a.report.Deep.Output.add(matched)
	if len(g.strays) > 0 && g.output.all > 0 {
		a.noteRepeats(g)
	}
	if first := g.source.some; len(first) >= maxAlike && first[0].witness == inSourceFrail {
		a.crowdedFrail += max(g.source.all-g.output.all, 0)
	}
	if has := g.output.all + g.heldBack; g.source.all > has {
		a.noteAbsent(g, g.source.required-has)
	} else if g.output.all > g.source.all {
		a.noteExtra(g, g.output.required-g.source.all)
	}
}

// noteAbsent deals with rows of the source that the output lacks, of which some may be faults.
func (a *auditor) noteAbsent(g *group, faults int64) {
	if faults <= 0 && !slices.ContainsFunc(g.source.some, func(s sighting) bool { return s.excuse != nil || s.witness == inSourceFrail }) {
		return
	}
	lone := unpaired(g.source.some, g.output.some, a.mayBe)
	for _, s := range lone {
		if st := a.stretches[s.origin]; s.witness == inSourceFrail {
			st.frail++
		} else if s.excuse != nil {
			st.excuse, st.excused = s.excuse, st.excused.With(ledger.Part{Cursor: st.cursor, Span: only(s.place)})
		}
	}
	charge(g.source.some, lone, faults, func(origin int32) *finding { return &a.stretches[origin].finding })
}

// noteExtra deals with rows of the output that the source lacks.
func (a *auditor) noteExtra(g *group, faults int64) {
	if faults <= 0 && !slices.ContainsFunc(g.output.some, func(s sighting) bool { return s.excuse != nil }) {
		return
	}
	lone := unpaired(g.output.some, g.source.some, func(row, r entry) bool { return a.mayBe(r, row) })
	for _, s := range lone {
		if s.excuse != nil {
			a.files[s.origin].excuse = s.excuse
		}
	}
	charge(g.output.some, lone, faults, func(origin int32) *finding { return &a.files[origin].finding })
}

// mayBe reports whether a record of the source can be the one that made a row of a file.
func (a *auditor) mayBe(r, row entry) bool {
	return a.files[row.origin].mayHold(a.stretches[r.origin].cursor, r.place)
}

// unpaired returns those of these that are left when each has taken one of the others that it fits.
func unpaired(these, others []sighting, fits func(this, other entry) bool) (lone []sighting) {
	others = slices.Clone(others)
	for _, this := range these {
		if i := slices.IndexFunc(others, func(other sighting) bool { return fits(this.entry, other.entry) }); i >= 0 {
			others = slices.Delete(others, i, i+1)
		} else {
			lone = append(lone, this)
		}
	}
	return lone
}

// charge puts faults down to required rows: to lone ones if there are any. The last takes what is left.
func charge(all, lone []sighting, faults int64, of func(origin int32) *finding) {
	optional := func(s sighting) bool { return s.optional }
	if lone = slices.DeleteFunc(lone, optional); len(lone) == 0 {
		lone = slices.DeleteFunc(slices.Clone(all), optional)
	}
	for i := 0; faults > 0; i++ {
		rows := int64(1)
		if i == len(lone)-1 {
			rows = faults
		}
		of(lone[i].origin).note(lone[i].entry, rows)
		faults -= rows
	}
}

// noteRepeats notes the stray files that hold one of the job's rows.
func (a *auditor) noteRepeats(g *group) {
	for i, rows := range g.strays {
		s := a.strays[i]
		s.repeats += rows
		if f := a.files[g.output.some[0].origin]; len(s.originals) < maxPlaces && !slices.Contains(s.originals, f.Path) {
			s.originals = append(s.originals, f.Path)
		}
		for _, r := range g.source.some {
			s.doubled = s.doubled.With(ledger.Part{Cursor: a.stretches[r.origin].cursor, Span: only(r.place)})
		}
	}
}

func only(offset int64) record.Span { return record.Span{First: offset, Next: offset + 1} }
