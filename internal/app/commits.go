package app

import (
	"context"
	"slices"
	"time"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
)

// MaxListed is the most commits or buckets that one call returns.
const MaxListed = 500

// CommitSummary is one commit in brief.
type CommitSummary struct {
	Number int64             `json:"number"`
	Kind   ledger.CommitKind `json:"kind"`
	At     time.Time         `json:"at"`
	Note   string            `json:"note"`
	record.Counts
	Files     int64 `json:"files"` // that it wrote to the sink, of every kind
	Bytes     int64 `json:"bytes"`
	Published bool  `json:"published"`
}

// Commits returns the job's last n commits, newest first.
func (a *App) Commits(ctx context.Context, n int) ([]CommitSummary, error) {
	state, err := a.loadState(ctx)
	if err != nil {
		return nil, err
	}
	summaries := []CommitSummary{}
	first := max(1, state.LastCommit+1-int64(min(max(n, 0), MaxListed)))
	for commits, err := range ledger.Between(ctx, a.Ledger, first, state.LastCommit) {
		if err != nil {
			return nil, err
		}
		for i := range commits {
			summaries = append(summaries, summarizeCommit(&commits[i], state))
		}
	}
	slices.Reverse(summaries)
	return summaries, nil
}

func summarizeCommit(c *ledger.Commit, state *ledger.State) CommitSummary {
	s := CommitSummary{
		Number: c.Number, Kind: c.Kind, At: c.At, Note: c.Note, Counts: c.Counts(),
		Files: ledger.Staged(c.Files), Published: state.Published(c.Number),
	}
	for _, f := range c.Files {
		if f.Staged != "" {
			s.Bytes += f.Size
		}
	}
	return s
}
