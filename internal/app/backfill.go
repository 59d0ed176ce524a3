package app

import (
	"context"
	"time"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink/aggregate"
	"github.com/weir/weir/internal/source"
	"github.com/weir/weir/internal/state"
)

// backfillSample is how many records of each partition show how old a backfill is.
const backfillSample = 20

// refuseExpired halts if a backfill starts among records that the job's state has forgotten, which could only be rejected.
func (a *App) refuseExpired(ctx context.Context, held *ledger.State, o RunOptions) error {
	floors, err := a.floors(ctx, held)
	if err != nil || len(floors) == 0 {
		return err
	}
	v, err := a.view(ctx, samplerLimits)
	if err != nil {
		return err
	}
	defer v.Close()
	spans, err := backfills(ctx, v, held, o)
	if err != nil {
		return err
	}
	decoder := a.decoder(a.newDraftCatalog(held.Schemas))
	decoder.Lenient = true
	s := sampler{supplier: v, spans: spans, records: backfillSample * len(spans), bytes: MaxSampleBytes}
	s.see = func(p record.Partition, r *record.Record) error {
		outcomes, err := decoder.Decode(ctx, p, []record.Record{*r})
		if err != nil || outcomes.Rows.Len() == 0 || outcomes.Rows.IsDelete(0) || outcomes.Rows.Times[0] >= floors[p.Topic] {
			return err
		}
		at, floor := time.UnixMicro(outcomes.Rows.Times[0]).UTC(), time.UnixMicro(floors[p.Topic]).UTC()
		return halt.Errorf(halt.Failed, "refusing a backfill that is older than the job's state: %s@%d is from %s, and its dedupe keys or windows before %s have expired",
			p, r.Offset, at.Format(time.RFC3339), floor.Format(time.RFC3339)).Try("give a later --from, or land that range under another job name and sink")
	}
	return s.read(ctx)
}

// floors returns, for each topic that has one, the event time below which the job takes no record.
func (a *App) floors(ctx context.Context, held *ledger.State) (map[string]int64, error) {
	floors := map[string]int64{}
	for _, kind := range []state.Kind{state.Keys, state.Groups} {
		scopes, err := state.Read(ctx, a.Ledger, kind)
		if err != nil {
			return nil, err
		}
		for _, scope := range scopes {
			for topic := range held.Topics() {
				if scope.Floor > 0 && (scope.Name == topic || kind == state.Groups && scope.Name == aggregate.StreamOf(a.Job, topic)) {
					floors[topic] = max(floors[topic], scope.Floor)
				}
			}
		}
	}
	return floors, nil
}

// backfills returns each partition's lowest span in the range that no cursor holds yet.
func backfills(ctx context.Context, v *view, held *ledger.State, o RunOptions) (map[record.Partition]record.Span, error) {
	var ends plan.Marks
	starts, err := plan.Resolve(ctx, v, v.logs, *o.From)
	if err == nil && o.To != nil {
		ends, err = plan.Resolve(ctx, v, v.logs, *o.To)
	}
	spans := map[record.Partition]record.Span{}
	for p, cursors := range held.ByPartition() {
		r := plan.Range{From: new(starts[p]), To: source.Endless}
		if o.To != nil {
			r.To = ends[p].Offset
		}
		for _, c := range r.Cover(p, v.logs[p].Identity, cursors) {
			if _, listed := v.logs[p]; listed && c.ID == 0 && !c.Followed && spans[p].Empty() {
				spans[p] = c.Unread(c.End)
			}
		}
	}
	return spans, err
}
