// Package source says what Weir needs of a log of records.
package source

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/weir/weir/internal/record"
)

// Endless is the stop offset of a partition that is followed for ever.
const Endless = math.MaxInt64

// Supplier reads partitions from offsets that its caller chooses. It never
// moves past a committed record by itself. One goroutine uses it at a time.
type Supplier interface {
	// Bounds lists the job's partitions afresh. It returns all of them or an error. With
	// a *Partial it also returns all of the partitions of the other topics.
	Bounds(ctx context.Context) (map[record.Partition]Bounds, error)

	// OffsetsAt returns, for each of the partitions, the first offset whose
	// timestamp is t or later. It leaves out those that have no such record.
	OffsetsAt(ctx context.Context, partitions []record.Partition, t time.Time) (map[record.Partition]int64, error)

	// Assign replaces the set of partitions to read. Those that stay keep their
	// place, and a new one is not read until it is given one by Seek.
	Assign(partitions []record.Partition)

	// Seek makes an assigned partition's next run start at from, and its last
	// one end at stop. It discards whatever was read ahead.
	Seek(p record.Partition, from Position, stop int64)

	// Poll returns the next run of some partition, or nil once wait has passed.
	// The run is valid until the next Poll. After a *Lost, *Diverged or
	// *Replaced error that partition rests until the next Seek. A halt.Error is
	// final. Any other error is an outage: poll again, as the supplier backs off
	// by itself and goes on with the partitions that it can reach.
	Poll(ctx context.Context, wait time.Duration) (*Run, error)

	Close()
}

// Limits bound one supplier.
type Limits struct {
	Memory   int64    // for fetched and decompressed bytes; one large record may exceed it
	RunBytes int      // a run ends with the record that takes its keys and values past this
	Pace     *Pace    // nil for no limit on the rate
	Topic    string   // if set, the job's other topics are neither listed nor read
	Progress Progress // if set, a partition that succeeds others yields no record until theirs have landed
}

// Progress tells how far a job has got.
type Progress interface {
	// Landed returns, for each partition that the job follows, the offset below which all is committed.
	Landed(ctx context.Context) (map[record.Partition]int64, error)
}

// Identity tells a log from another of the same name. A part that the source
// does not report is empty, and matches anything.
type Identity struct {
	Cluster string `json:"cluster_id"`
	TopicID string `json:"topic_id"`
}

// Matches reports whether both may be the same log.
func (i Identity) Matches(other Identity) bool {
	same := func(a, b string) bool { return a == b || a == "" || b == "" }
	return same(i.Cluster, other.Cluster) && same(i.TopicID, other.TopicID)
}

// Bounds is what a partition holds now.
type Bounds struct {
	Identity
	Earliest int64 // the first offset still kept
	Latest   int64 // the last stable offset: every transaction below it is decided
	Written  int64 // the log's end, which an open transaction puts above Latest
}

// Position is a place in one particular log.
type Position struct {
	Identity
	Offset int64
	Token  string // from the run that ended at Offset; empty when unknown
}

// Run is a stretch of one partition: every committed record in Span, in order.
// It starts where the last run or Seek ended, and is never an empty span, but
// has no records where the log holds only gaps, markers or aborted records.
type Run struct {
	Partition record.Partition
	Span      record.Span
	Records   []record.Record
	Token     string // lets a later Seek to Span.Next check that the log is unchanged
	Awaited   bool   // other partitions yield nothing until it is committed
}

// Partial holds the reasons why some topics could not be listed, although others could.
type Partial struct{ Topics map[string]error }

func (e *Partial) Error() string { return e.Unwrap().Error() }

// Unwrap returns the first topic's reason.
func (e *Partial) Unwrap() error { return e.Topics[slices.Min(slices.Collect(maps.Keys(e.Topics)))] }

// Lost reports offsets that the log deleted before they were read.
type Lost struct {
	Partition record.Partition
	Span      record.Span
}

func (e *Lost) Error() string {
	return fmt.Sprintf("%s: offsets %s were deleted by retention before they were landed", e.Partition, e.Span)
}

// Diverged reports a log that no longer holds the records that were read from it.
type Diverged struct {
	Partition record.Partition
	Span      record.Span // from where the logs part, to where reading had got
}

func (e *Diverged) Error() string {
	return fmt.Sprintf("%s: the log was truncated: it diverges at offset %d from what was read, which reached offset %d",
		e.Partition, e.Span.First, e.Span.Next)
}

// Replaced reports another log under a partition's name.
type Replaced struct {
	Partition record.Partition
	Was, Is   Identity
}

func (e *Replaced) Error() string {
	if !(Identity{Cluster: e.Was.Cluster}).Matches(e.Is) {
		return fmt.Sprintf("%s: the ledger's offsets are for cluster %s, but this is cluster %s",
			e.Partition, e.Was.Cluster, e.Is.Cluster)
	}
	return fmt.Sprintf("%s: the topic was deleted and recreated: its id was %s and is now %s",
		e.Partition, e.Was.TopicID, e.Is.TopicID)
}
