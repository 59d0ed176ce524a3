package app

import (
	"context"

	"github.com/weir/weir/internal/audit"
	"github.com/weir/weir/internal/halt"
)

// Audit checks the ledger against the sink. It does not need the source.
// If the audit does not hold, it returns a halt with the report.
func (a *App) Audit(ctx context.Context) (*audit.Report, error) {
	state, err := a.readState(ctx)
	if err != nil {
		return nil, err
	}
	// A job with no commits would pass with nothing checked, so see that it was not merely misnamed.
	topics := state.Topics()
	if state.LastCommit == 0 {
		for _, topic := range a.Job.Source.Topics {
			topics[topic] = ""
		}
	}
	refusal := a.guard(ctx, topics)
	if refusal != nil && !halt.Is(refusal) {
		return nil, refusal
	}
	report, err := audit.Run(ctx, a.Ledger, a.sink(RunOptions{}))
	if err == nil && refusal == nil {
		err = a.auditTables(ctx, state, report)
	}
	switch {
	case err != nil:
		return nil, err
	case refusal != nil:
		report.Holds, report.Problems = false, append(report.Problems, refusal.Error())
		return report, refusal
	case state.LastCommit == 0:
		return nil, a.neverRan()
	case !report.Holds:
		return report, halt.Errorf(halt.Mismatch, "the audit of job %q does not hold", a.Job.Name)
	}
	return report, nil
}
