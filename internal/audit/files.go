package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/internal/ledger"
)

// spansShown is how many of a commit's spans a problem lists before it counts the rest.
const spansShown = 8

// inspect looks for the commits' files in the sink.
func (a *audit) inspect(ctx context.Context, commits []ledger.Commit) error {
	var files []ledger.File
	var owners []*ledger.Commit
	for i, c := range commits {
		for _, f := range c.Files {
			if !f.Live() || f.Staged == "" && f.Kind != ledger.Rejects || c.Number < a.state.SinkCommit {
				continue
			}
			if !a.state.Published(c.Number) {
				a.Unpublished++
			} else {
				f.Staged = ""
			}
			files, owners = append(files, f), append(owners, &commits[i])
		}
	}
	faults, err := a.sink.Inspect(ctx, files)
	if err != nil {
		return err
	}
	for i, fault := range faults {
		if fault == "" {
			continue
		}
		// The file may have been retired or forgotten since its commit was read.
		f, c := files[i], owners[i]
		again, err := a.ledger.Commits(ctx, c.Number, c.Number)
		if err != nil {
			return err
		}
		switch {
		case len(again) == 0 || !slices.ContainsFunc(again[0].Files, func(g ledger.File) bool { return g.Ordinal == f.Ordinal && g.Live() }):
		case f.Kind == ledger.Seal:
			a.problem("%s %s: it is revision %d of the seal of %s", f.Path, fault, f.Number, f.Bucket)
		default:
			a.problem("%s %s: it holds %d records of commit %d, from %s", f.Path, fault, f.Rows, c.Number, a.origin(c, f))
		}
	}
	return nil
}

// inspectTables looks for as many rows as were appended. A row does not say which commit it came from.
func (a *audit) inspectTables(ctx context.Context) error {
	var tables []ledger.File
	for _, name := range slices.Sorted(maps.Keys(a.appended)) {
		tables = append(tables, ledger.File{Kind: ledger.Appended, Path: name, Rows: a.appended[name]})
	}
	faults, err := a.sink.Inspect(ctx, tables)
	for i, fault := range faults {
		if fault != "" {
			a.problem("the table %s %s", tables[i].Path, fault)
		}
	}
	return err
}

// origin lists the spans that a file's records can have come from.
func (a *audit) origin(c *ledger.Commit, f ledger.File) string {
	var spans []string
	for _, part := range f.Parts {
		if r, known := a.replays[part.Cursor]; known {
			spans = append(spans, fmt.Sprintf("%s offsets %s", r.Partition, part.Span))
		}
	}
	for _, span := range c.Spans {
		r, known := a.replays[span.Cursor]
		if known && len(f.Parts) == 0 && (f.Kind == ledger.Rejects && (span.Rejected > 0 || span.Kind == ledger.Replayed) || f.Topic == r.Topic && span.Landed > 0) {
			spans = append(spans, fmt.Sprintf("%s offsets %s", r.Partition, span.Span))
		}
	}
	if more := len(spans) - spansShown; more > 0 {
		spans = append(spans[:spansShown], fmt.Sprintf("and %d more spans", more))
	}
	return strings.Join(spans, ", ")
}
