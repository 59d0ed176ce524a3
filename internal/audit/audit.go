// Package audit checks a job's ledger against itself and against its sink.
package audit

import (
	"context"
	"fmt"
	"time"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink"
)

const maxProblems = 1000 // more are only counted

// Report is what an audit found, for the job's whole life.
type Report struct {
	Holds bool  `json:"holds"`
	Read  int64 `json:"read"`
	record.Counts
	Commits     int64 `json:"commits"`
	Files       int64 `json:"files"`
	Bytes       int64 `json:"bytes"`
	Unpublished int64 `json:"unpublished_files"` // committed and staged; the next run publishes them
	Hidden      int64 `json:"hidden_files"`      // pieces that await their buckets' seals
	Seals       int64 `json:"seals"`
	Late        int64 `json:"late"`

	// ForgottenBefore is the time before which files are no longer looked for.
	ForgottenBefore time.Time `json:"forgotten_before,omitzero"`

	Partitions   []Partition `json:"partitions"`
	Exceptions   []Exception `json:"exceptions"`
	Problems     []string    `json:"problems"`
	MoreProblems int64       `json:"more_problems"`
}

// Partition is the account of one log.
type Partition struct {
	record.Partition
	record.Span // from the lowest offset that the job has taken on, to the highest that it has passed
	record.Counts
}

// Exception is a span that is accounted for, but not by being read once.
type Exception struct {
	record.Partition
	record.Span
	Kind   string `json:"kind"`             // a ledger.SpanKind, Unfinished or Unasked
	Commit int64  `json:"commit,omitempty"` // the one that recorded it
	Note   string `json:"note,omitempty"`
}

// The exceptions that no commit records.
const (
	Unfinished = "unfinished" // a cursor has yet to land it
	Unasked    = "unasked"    // it lies between ranges, and no run has asked for it
	Abandoned  = "abandoned"  // a person gave up a file with some of its records
)

type audit struct {
	Report
	state    *ledger.State
	sink     sink.Sink
	ledger   ledger.Ledger
	written  int64             // files, the retired ones too
	appended map[string]int64  // rows, by table
	replays  map[int64]*replay // by cursor
	skips    map[record.Partition][]skip
}

// Run audits the job as of its latest commit. The job may be running.
func Run(ctx context.Context, l ledger.Ledger, s sink.Sink) (*Report, error) {
	state, err := l.State(ctx)
	if err != nil {
		return nil, err
	}
	a := &audit{state: state, sink: s, ledger: l, appended: map[string]int64{}, replays: newReplays(state.Cursors), skips: map[record.Partition][]skip{}}
	for commits, err := range ledger.History(ctx, l, state.LastCommit) {
		if err != nil {
			return nil, err
		}
		for i := range commits {
			a.replay(&commits[i])
			a.balance(&commits[i])
		}
		if err := a.inspect(ctx, commits); err != nil {
			return nil, err
		}
	}
	if err := a.inspectTables(ctx); err != nil {
		return nil, err
	}
	if now, err := l.State(ctx); err != nil {
		return nil, err
	} else if now.Folded != state.Folded { // commits were folded while they were being read
		return Run(ctx, l, s)
	}
	if a.Late = state.Late; state.Horizon > 0 {
		a.ForgottenBefore = time.UnixMicro(state.Horizon).UTC()
	}
	a.checkCursors()
	a.checkTotals()
	a.Read, a.Holds = a.Counts.Read(), len(a.Problems) == 0
	return &a.Report, nil
}

// Fail adds problems to the report.
func (r *Report) Fail(problems ...string) {
	room := min(len(problems), max(maxProblems-len(r.Problems), 0))
	r.Problems, r.MoreProblems = append(r.Problems, problems[:room]...), r.MoreProblems+int64(len(problems)-room)
	r.Holds = r.Holds && len(problems) == 0
}

func (a *audit) problem(format string, args ...any) { a.Fail(fmt.Sprintf(format, args...)) }

// balance counts a commit, whose files must hold as many rows as its spans landed and rejected.
func (a *audit) balance(c *ledger.Commit) {
	counts := c.Counts()
	a.Add(counts)
	if a.Commits += 1 + c.Covers; c.Kind == ledger.Folded {
		return
	}
	if c.Kind == ledger.Apply { // the table may have been given a key, and lost its repeats
		clear(a.appended)
	}
	rows := map[ledger.FileKind]int64{}
	for _, f := range c.Files {
		rows[f.Kind] += f.Rows
		a.written++
		switch {
		case f.Kind == ledger.Appended && f.Live():
			a.appended[f.Path] += f.Rows
		case f.Forgotten && !f.Retired && f.Newest >= a.state.Horizon:
			a.abandon(f)
		case f.Staged == "" || !f.Live():
		case f.Kind == ledger.Seal:
			a.Seals++
		default:
			a.Files, a.Bytes = a.Files+1, a.Bytes+f.Size
			if f.Hidden {
				a.Hidden++
			}
		}
	}
	for _, f := range c.Retires {
		rows[f.Kind] -= f.Rows
	}
	landed := rows[ledger.Data] + rows[ledger.Appended] + rows[ledger.Merged] + rows[ledger.Printed] + rows[ledger.Handled] - rows[ledger.Extra]
	if landed != counts.Landed || rows[ledger.Rejects] != counts.Rejected {
		a.problem("commit %d landed %d records and rejected %d, but its files hold %d and %d",
			c.Number, counts.Landed, counts.Rejected, landed, rows[ledger.Rejects])
	}
}

func (a *audit) abandon(f ledger.File) {
	for _, part := range f.Parts {
		if r, known := a.replays[part.Cursor]; known {
			a.Exceptions = append(a.Exceptions, Exception{r.Partition, part.Span, Abandoned, f.Commit, f.Path})
		}
	}
}

func (a *audit) checkTotals() {
	if held := int64(len(a.state.Cursors)); held != a.state.LastCursor {
		a.problem("the job has made %d cursors, but the ledger holds %d", a.state.LastCursor, held)
	}
	if job := a.state.Job; a.Commits != job.LastCommit || a.Counts != job.Totals || a.written != job.Files-job.FoldedFiles {
		a.problem("the job has made %d commits of %d records in %d files, but the ledger holds %d of %d in %d",
			job.LastCommit, job.Totals.Read(), job.Files-job.FoldedFiles, a.Commits, a.Counts.Read(), a.written)
	}
}
