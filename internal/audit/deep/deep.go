// Package deep reads a job's output and its source again: to compare them, or to find one record.
package deep

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/internal/audit"
	"github.com/weir/weir/internal/engine"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/sink/files"
	"github.com/weir/weir/internal/source"
)

const (
	maxListed = 1000 // problems, and stray files; more are only counted

	// Shares of a worker's memory.
	fetchShare = 6
	sortShare  = 6

	runBytes = 128 << 10 // so that a run's rows seldom leave the spool's buffer
)

// Config is a job's parts. Nothing is written through any of them.
type Config struct {
	Job      *job.Job
	Ledger   ledger.Ledger
	State    *ledger.State
	Sink     sink.Sink
	Contents files.Contents // nil if the sink lands no files

	Logs        plan.Logs // listed after State was read
	NewSupplier func(source.Limits) (source.Supplier, error)
	NewDecoder  func() engine.Decoder // one that rejects a bad record, whatever the job says

	Codec       func(job.Compression) format.Codec // of the sink's files
	NewWriter   func() format.Writer               // of the same format, but it need not compress
	WriterCodec format.Codec

	Workers      int
	WorkerMemory int64
	SpoolDir     string
}

// comparesRows reports whether each row in the sink is in a file, and stands for one record.
func (c *Config) comparesRows() bool { return c.notCompared() == "" }

func (c *Config) notCompared() string {
	switch {
	case c.Job.Aggregate.Window != "":
		return "an aggregate's results were not computed again"
	case c.Job.Sink.Kind == job.Console:
		return "rows that were printed cannot be read again"
	case c.Contents == nil:
		return "the rows of SQL tables were not read"
	}
	return ""
}

// Report is the plain audit's, with what the deep one adds to it.
type Report struct {
	audit.Report
	Deep Comparison `json:"deep"`
}

// Comparison is what a deep audit read.
type Comparison struct {
	Files   int64 `json:"files"` // whose checksums are right
	Bytes   int64 `json:"bytes"`
	Records int64 `json:"records"` // that the source still holds

	// Source and Output cover the rows and rejects that could be compared. They are equal unless those differ.
	Source      Digest `json:"source"`
	Output      Digest `json:"output"`
	NotCompared string `json:"not_compared,omitempty"`

	// Strays are files that readers see and the ledger does not name, but that are no fault.
	Strays     []Stray `json:"strays"`
	MoreStrays int64   `json:"more_strays"`
}

// Stray is a file that is an exception.
type Stray struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

// Digest stands for some rows, in any order.
type Digest struct {
	Rows int64 `json:"rows"`
	Sum  Sum   `json:"digest"`
}

// Sum is a sum of hashes.
type Sum uint64

func (s Sum) String() string { return fmt.Sprintf("%016x", uint64(s)) }

// MarshalText keeps all of its bits from readers that take JSON's numbers for doubles.
func (s Sum) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (d *Digest) add(other Digest) { d.Rows, d.Sum = d.Rows+other.Rows, d.Sum+other.Sum }

func digestOf(hash uint64, rows int64) Digest { return Digest{rows, Sum(hash * uint64(rows))} }

// auditor is one deep audit.
type auditor struct {
	*Config
	*history
	scope
	workers []*worker
	strays  []*stray

	mutex  sync.Mutex // for the scope and the report, while workers run
	report Report
}

// worker reads one file or one stretch at a time.
type worker struct {
	hasher
	*sorter
	supplier source.Supplier
}

// Run adds to a plain audit's report. The job may be running.
func Run(ctx context.Context, c *Config, plain *audit.Report) (_ *Report, err error) {
	a := &auditor{Config: c, scope: newScope(), report: Report{*plain, Comparison{NotCompared: c.notCompared()}}}
	if a.history, err = readHistory(ctx, c, a.survey); err != nil {
		return nil, err
	}
	a.surveyFiles()
	for range c.Workers {
		w := &worker{hasher: c.newHasher(), sorter: newSorter(c.SpoolDir, c.WorkerMemory/sortShare)}
		if w.supplier, err = c.newSupplier(); err != nil {
			return nil, err
		}
		defer w.supplier.Close()
		defer w.spool.Close()
		a.workers = append(a.workers, w)
	}
	// Files come before the source, since a running job may merge them away.
	for _, step := range []func(context.Context) error{a.findStrays, a.readFiles, a.readStretches, a.compare} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	a.judgeFiles()
	a.judgeStretches()
	a.judgeStrays()
	a.listExceptions()
	a.report.Holds = len(a.report.Problems) == 0
	return &a.report, nil
}

func (c *Config) newHasher() hasher {
	h := hasher{Config: c, decoder: c.NewDecoder()}
	if c.comparesRows() {
		h.writer = c.NewWriter()
	}
	return h
}

func (c *Config) newSupplier() (source.Supplier, error) {
	return c.NewSupplier(source.Limits{Memory: c.WorkerMemory / fetchShare, RunBytes: runBytes})
}

// share has the workers do each index below n, until one fails.
func (a *auditor) share(ctx context.Context, n int, do func(ctx context.Context, w *worker, i int32) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int32
	for _, w := range a.workers {
		group.Go(func() error {
			for i := taken.Add(1) - 1; int(i) < n; i = taken.Add(1) - 1 {
				if err := cmp.Or(ctx.Err(), do(ctx, w, i), w.err); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (a *auditor) problem(format string, args ...any) {
	if len(a.report.Problems) >= maxListed {
		a.report.MoreProblems++
		return
	}
	a.report.Problems = append(a.report.Problems, fmt.Sprintf(format, args...))
}

// blame names a file in place of the plain audit, which knows less of it.
func (a *auditor) blame(f *file, fault string) {
	a.report.Problems = slices.DeleteFunc(a.report.Problems, func(problem string) bool { return strings.HasPrefix(problem, f.Path+" ") })
	a.problem("%s %s: %s", f.Path, fault, a.describe(f))
}

func (a *auditor) listExceptions() {
	r := &a.report
	for _, why := range slices.SortedFunc(maps.Keys(a.excepted), func(x, y exception) int { return cmp.Compare(x.note, y.note) }) {
		for _, c := range a.Cursors {
			for _, span := range a.excepted[why][c.ID] {
				r.Exceptions = append(r.Exceptions, audit.Exception{Partition: c.Partition, Span: span, Kind: why.kind, Note: why.note})
			}
		}
	}
	slices.SortStableFunc(r.Exceptions, func(e, f audit.Exception) int { return cmp.Or(e.Compare(f.Partition), cmp.Compare(e.First, f.First)) })
}
