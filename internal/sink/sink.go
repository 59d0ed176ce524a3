// Package sink says what the engine needs of a destination.
package sink

import (
	"context"
	"errors"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
)

// Sink is where one job's rows go. It is safe for concurrent use, and so are
// its methods against those of other workers. Each can be called again after
// an error, unless that is a halt.Error. Dedupe and aggregates are sinks that wrap another.
type Sink interface {
	// Guard halts unless the ledger accounts for what the job has put in the sink,
	// and no other job has landed these topics there. They map to their clusters' ids.
	Guard(ctx context.Context, topics map[string]string) error

	// NewBuilder returns a builder for one lane, which keeps within the given memory.
	NewBuilder(memory int64) Builder

	// Publish makes the output of every commit so far visible.
	Publish(ctx context.Context) error

	// Advance says how far event time has got. The sink may then make commits of its own, through land.
	Advance(ctx context.Context, marks plan.Watermarks, land Lander) error

	// Collect deletes staged output that no commit can ever name, and state that has expired.
	Collect(ctx context.Context) error

	// Probe shows that the sink takes real bytes, and leaves no output.
	Probe(ctx context.Context) error

	// Inspect says what is wrong with each of the files, or "" where nothing is.
	// A file may be waiting to be published only if it has a Staged path.
	Inspect(ctx context.Context, files []ledger.File) ([]string, error)

	// Rejects passes on each record of a published file of rejects, or returns fs.ErrNotExist.
	Rejects(ctx context.Context, f ledger.File, each func(record.Partition, record.Reject) error) error
}

// Lander takes output through the commit protocol, and closes it.
type Lander func(context.Context, *ledger.Commit, Output) error

// ErrNewSchema says that a batch holds a topic's rows under an older schema, and has not changed.
var ErrNewSchema = errors.New("the topic's schema has grown since the batch began")

// Builder gathers a lane's batches, one after another. After an error, Drop the batch.
type Builder interface {
	// Screen strikes out the rows that cannot land, and Append must follow it. It returns
	// ErrNewSchema, a halt or an outage with the batch unchanged.
	Screen(ctx context.Context, p record.Partition, outcomes *record.Outcomes) error

	// Append copies a run's rejects, and its rows that stand, into the batch.
	Append(p record.Partition, outcomes *record.Outcomes) error

	// Full reports whether the batch has this many bytes of output, or can take no more.
	Full(bytes int64) bool

	// Finish ends the batch, and starts the next. That one may count on this one's landing.
	Finish() (Output, error)

	// Drop forgets the batch, and starts the next.
	Drop()
}

// Output is a finished batch, which no longer needs its Builder.
type Output interface {
	// Stage puts the output in the sink, unseen, or gives c effects that write it, and lists it in c's files.
	// A repeated call does what is left, and after ledger.ErrNameTaken it chooses new names.
	Stage(ctx context.Context, c *ledger.Commit) error

	// Close frees the output's memory and disk. What was staged is left to Collect.
	// If the commit has landed, output that no transaction can hold goes out first.
	Close(landed bool) error
}

// Veto strikes out rows before they are screened.
type Veto func(record.Partition, *record.Outcomes)

// Reread is an effect's error that says that only the commit could see that some records
// need other outcomes. Nothing has landed, and the same spans must be read again.
type Reread struct {
	Cause string
	Veto  Veto // nil if screening the records again is enough

	// Until, unless it is nil, lists the partitions to read again and where to stop, since no more were tried.
	Until map[record.Partition]int64
}

func (r *Reread) Error() string { return r.Cause }

// Versions holds the version of each topic's schema in a batch.
type Versions map[string]int

// Admit returns ErrNewSchema unless the rows can join the batch.
func (v Versions) Admit(topic string, rows *record.Rows) error {
	if version, held := v[topic]; held && version != rows.Version && rows.Len() > 0 {
		return ErrNewSchema
	}
	return nil
}

// Immediate is the part of a Sink whose output needs nothing after its commit.
type Immediate struct{}

// Publish implements Sink.
func (Immediate) Publish(context.Context) error { return nil }

// Advance implements Sink.
func (Immediate) Advance(context.Context, plan.Watermarks, Lander) error { return nil }

// Collect implements Sink.
func (Immediate) Collect(context.Context) error { return nil }
