package ledger

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/weir/weir/internal/sqldb"
)

const commitsPerPage = 50

// History yields a job's commits up to the given one, a page at a time. An error ends it.
func History(ctx context.Context, l Ledger, last int64) iter.Seq2[[]Commit, error] {
	return Between(ctx, l, 1, last)
}

// Between is History from a later commit on.
func Between(ctx context.Context, l Ledger, first, last int64) iter.Seq2[[]Commit, error] {
	return func(yield func([]Commit, error) bool) {
		for next := first; next <= last; {
			commits, err := l.Commits(ctx, next, last)
			if err == nil && len(commits) == 0 || !yield(commits, err) || err != nil {
				return
			}
			next = commits[len(commits)-1].Number + 1
		}
	}
}

// EachCommit passes on a job's commits up to the given one.
func EachCommit(ctx context.Context, l Ledger, last int64, each func(*Commit)) error {
	for commits, err := range History(ctx, l, last) {
		if err != nil {
			return err
		}
		for i := range commits {
			each(&commits[i])
		}
	}
	return nil
}

// EachRejectsFile passes on every visible file of rejects that no replay has replaced, with its commit.
func EachRejectsFile(ctx context.Context, l Ledger, state *State, each func(*Commit, File) error) error {
	for commits, err := range History(ctx, l, state.LastCommit) {
		if err != nil {
			return err
		}
		for i, c := range commits {
			for _, f := range c.Files {
				if f.Kind != Rejects || !f.Live() || !state.Published(c.Number) || c.Number < state.SinkCommit {
					continue
				}
				if err := each(&commits[i], f); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// Published reports whether all of a commit's files are visible.
func (s *State) Published(number int64) bool {
	return !slices.ContainsFunc(s.Unpublished, func(c Commit) bool { return c.Number == number })
}

// Commits implements Ledger.
func (l *SQL) Commits(ctx context.Context, first, last int64) (commits []Commit, err error) {
	err = l.db.Read(ctx, func(tx *sqldb.Tx) error {
		job, err := l.readJob(tx)
		if err == nil {
			commits, err = readCommits(tx, job.ID, first, last)
		}
		return err
	})
	return commits, err
}

func readCommits(tx *sqldb.Tx, job string, first, last int64) ([]Commit, error) {
	type row struct {
		Commit
		millis int64
	}
	rows, err := sqldb.Select(tx, func(r *row) sqldb.Args {
		return sqldb.Args{&r.Number, &r.ID, &r.Kind, &r.millis, &r.Note, asJSON(&r.Terms)}
	},
		`SELECT number, id, kind, committed_ms, note, terms FROM weir_commits
		WHERE job = ? AND number BETWEEN ? AND ? ORDER BY number LIMIT ?`, job, first, last, commitsPerPage)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	last = rows[len(rows)-1].Number
	spans, err := readParts(tx, job, first, last, "cursor_id, kind, first_offset, next_offset, landed, rejected, dropped FROM weir_spans",
		func(s *Span) sqldb.Args {
			return sqldb.Args{&s.Cursor, &s.Kind, &s.First, &s.Next, &s.Landed, &s.Rejected, &s.Dropped}
		})
	if err != nil {
		return nil, err
	}
	all, err := selectFiles(tx, "f.job = ? AND f.commit_number BETWEEN ? AND ?", job, first, last)
	if err != nil {
		return nil, err
	}
	files := map[int64][]File{}
	for _, f := range all {
		files[f.Commit] = append(files[f.Commit], f)
	}
	retires, err := readRetires(tx, job, first, last)
	commits := make([]Commit, len(rows))
	for i, r := range rows {
		r.At, r.Spans, r.Files, r.Retires = time.UnixMilli(r.millis).UTC(), spans[r.Number], files[r.Number], retires[r.Number]
		commits[i] = r.Commit
	}
	return commits, err
}

// readParts reads the spans or the retired files of a range of commits, by commit number.
func readParts[T Span | File](tx *sqldb.Tx, job string, first, last int64, columnsFrom string, fields func(*T) sqldb.Args) (map[int64][]T, error) {
	type row struct {
		part   T
		commit int64
	}
	rows, err := sqldb.Select(tx, func(r *row) sqldb.Args { return append(sqldb.Args{&r.commit}, fields(&r.part)...) },
		"SELECT commit_number, "+columnsFrom+" WHERE job = ? AND commit_number BETWEEN ? AND ? ORDER BY commit_number, ordinal",
		job, first, last)
	parts := map[int64][]T{}
	for _, r := range rows {
		parts[r.commit] = append(parts[r.commit], r.part)
	}
	return parts, err
}
