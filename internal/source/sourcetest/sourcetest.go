// Package sourcetest holds the promises of source.Supplier, as tests that every source must pass.
package sourcetest

import (
	"errors"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

// Log is an empty source of one partition.
type Log struct {
	Append func(values ...string)
	Open   func(source.Limits) source.Supplier
}

// Run runs each test, in parallel, on a log of its own.
func Run(t *testing.T, create func(*testing.T) Log) {
	for name, test := range map[string]func(*subject){
		"RangeHasTheSameOffsetsAgain": rangeHasTheSameOffsetsAgain,
		"TokenCarriesOn":              tokenCarriesOn,
		"FollowsTheEnd":               followsTheEnd,
		"ReadsOnlyWhatHasAPlace":      readsOnlyWhatHasAPlace,
		"AnotherLogIsRefused":         anotherLogIsRefused,
		"OffsetsAt":                   offsetsAt,
		"PaceCutsRuns":                paceCutsRuns,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &subject{T: t, Log: create(t)}
			s.Append(Numbers(0, count)...)
			test(s)
		})
	}
}

const (
	count = 10 // records that each log starts with
	quiet = 300 * time.Millisecond
)

// Numbers returns first up to next as text.
func Numbers(first, next int) (values []string) {
	for n := first; n < next; n++ {
		values = append(values, strconv.Itoa(n))
	}
	return values
}

// Reading is what some runs held.
type Reading struct {
	Values  []string
	Offsets []int64
	Longest int             // the most records in a run
	End     source.Position // after the last run
}

// Read polls until it has reached stop or has enough records. It fails the test unless the runs follow on from from.
func Read(t *testing.T, s source.Supplier, from source.Position, stop int64, enough int) Reading {
	t.Helper()
	got := Reading{End: from}
	for got.End.Offset < stop && len(got.Values) < enough {
		run, err := s.Poll(t.Context(), time.Minute)
		if err != nil || run == nil {
			t.Fatalf("after %v: got no run, and the error %v", got.Values, err)
		}
		if run.Span.First != got.End.Offset || run.Span.Empty() || run.Span.Next > stop {
			t.Fatalf("got the span %v at offset %d, with the stop at %d", run.Span, got.End.Offset, stop)
		}
		rest := run.Span
		for _, r := range run.Records {
			if !rest.Holds(r.Offset) {
				t.Fatalf("offset %d is out of order, or outside %v", r.Offset, run.Span)
			}
			rest.First, got.Values, got.Offsets = r.Offset+1, append(got.Values, string(r.Value)), append(got.Offsets, r.Offset)
		}
		got.End.Offset, got.End.Token, got.Longest = run.Span.Next, run.Token, max(got.Longest, len(run.Records))
	}
	return got
}

// Expect fails the test unless the lists are equal.
func Expect[T comparable](t *testing.T, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

type subject struct {
	*testing.T
	Log
	supplier  source.Supplier
	partition record.Partition
	bounds    source.Bounds
}

// open takes a new supplier, and assigns it the partition.
func (s *subject) open(limits source.Limits) {
	s.supplier = s.Open(limits)
	s.Cleanup(s.supplier.Close)
	logs, err := s.supplier.Bounds(s.Context())
	if err != nil || len(logs) != 1 {
		s.Fatalf("got the bounds %v, and the error %v", logs, err)
	}
	for s.partition, s.bounds = range logs {
		s.supplier.Assign([]record.Partition{s.partition})
	}
}

func (s *subject) at(offset int64) source.Position {
	return source.Position{Identity: s.bounds.Identity, Offset: offset}
}

func (s *subject) read(from source.Position, stop int64, enough int) Reading {
	s.Helper()
	s.supplier.Seek(s.partition, from, stop)
	return Read(s.T, s.supplier, from, stop, enough)
}

func (s *subject) readAll() Reading {
	s.Helper()
	all := s.read(s.at(s.bounds.Earliest), s.bounds.Latest, count+1)
	Expect(s.T, all.Values, Numbers(0, count))
	return all
}

func (s *subject) expectQuiet() {
	s.Helper()
	if run, err := s.supplier.Poll(s.Context(), quiet); run != nil || err != nil {
		s.Fatalf("got the run %v and the error %v, want neither", run, err)
	}
}

func rangeHasTheSameOffsetsAgain(s *subject) {
	s.open(source.Limits{})
	all := s.readAll()
	part := s.read(s.at(all.Offsets[3]), all.Offsets[7], count)
	Expect(s.T, part.Values, Numbers(3, 7))
	Expect(s.T, part.Offsets, all.Offsets[3:7])
	s.expectQuiet()
}

func tokenCarriesOn(s *subject) {
	s.open(source.Limits{RunBytes: 2})
	before := s.read(s.at(s.bounds.Earliest), source.Endless, 1)
	if before.Longest > 3 {
		s.Fatalf("a run of 2 bytes has %d records", before.Longest)
	}
	s.open(source.Limits{})
	after := s.read(before.End, s.bounds.Latest, count)
	Expect(s.T, append(before.Values, after.Values...), Numbers(0, count))
	Expect(s.T, append(before.Offsets, after.Offsets...), s.readAll().Offsets)
}

func followsTheEnd(s *subject) {
	s.open(source.Limits{})
	end := s.at(s.bounds.Latest)
	s.supplier.Seek(s.partition, end, source.Endless)
	s.expectQuiet()
	s.Append("a", "b")
	got := Read(s.T, s.supplier, end, source.Endless, 2)
	Expect(s.T, got.Values, []string{"a", "b"})
	if logs, err := s.supplier.Bounds(s.Context()); err != nil || logs[s.partition].Latest != got.End.Offset {
		s.Fatalf("reading reached %d, but got the bounds %v and the error %v", got.End.Offset, logs, err)
	}
}

func readsOnlyWhatHasAPlace(s *subject) {
	s.open(source.Limits{})
	s.expectQuiet()
	s.supplier.Seek(s.partition, s.at(s.bounds.Earliest), source.Endless)
	s.supplier.Assign(nil)
	s.expectQuiet()
}

func anotherLogIsRefused(s *subject) {
	s.open(source.Limits{})
	from := s.at(s.bounds.Earliest)
	from.Cluster = "another"
	s.supplier.Seek(s.partition, from, source.Endless)
	_, err := s.supplier.Poll(s.Context(), time.Minute)
	if replaced, ok := errors.AsType[*source.Replaced](err); !ok || replaced.Is.Cluster != s.bounds.Cluster {
		s.Fatalf("got %v, want a replaced log", err)
	}
	s.expectQuiet()
	s.readAll()
}

func offsetsAt(s *subject) {
	s.open(source.Limits{})
	first := s.readAll().Offsets[0]
	for _, ahead := range []time.Duration{-1000 * time.Hour, 1000 * time.Hour} {
		offsets, err := s.supplier.OffsetsAt(s.Context(), []record.Partition{s.partition}, time.Now().Add(ahead))
		if offset, found := offsets[s.partition]; err != nil || found != (ahead < 0) || found && offset != first {
			s.Fatalf("%v from now: got %v and the error %v, with the first record at %d", ahead, offsets, err, first)
		}
	}
}

func paceCutsRuns(s *subject) {
	s.open(source.Limits{Pace: source.NewPace(20)}) // in bursts of 2
	if longest := s.readAll().Longest; longest > 2 {
		s.Fatalf("a run has %d records", longest)
	}
}
