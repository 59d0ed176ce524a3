package aggregate

import (
	"context"
	"errors"
	"fmt"

	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink"
)

// output implements sink.Output. Its inner one has the rejects, and any files.
type output struct {
	sink.Output
	sink      *Sink
	memory    int64
	shares    []*share
	delivered []sink.Output // by the last try at the commit
}

// refusals holds the reasons why groups can take no records, by their keys.
type refusals map[string]string

func (o *output) Stage(ctx context.Context, c *ledger.Commit) error {
	if err := (results{o.Output}).Stage(ctx, c); err != nil {
		return err
	}
	// Results that are kept current are known only inside the commit. Their tables must be there before it.
	courier := o.sink.Sink.NewBuilder(o.memory)
	for _, s := range o.shares {
		if err := courier.Screen(ctx, record.Partition{Topic: s.scope.Name}, s.results(nil)); err != nil {
			return err
		}
		c.Files = append(c.Files, ledger.File{Kind: ledger.Merged, Topic: s.scope.Name, Rows: s.records})
	}
	c.Effects = append(c.Effects, func(tx *ledger.Tx) error {
		_ = o.closeDelivered(false) // nothing goes out, so nothing can fail
		for _, s := range o.shares {
			if err := o.settle(ctx, tx, courier, s); err != nil {
				return err
			}
		}
		return nil
	})
	return nil
}

// settle merges a share into the state, and sends out the results that this changes.
func (o *output) settle(ctx context.Context, tx *ledger.Tx, courier sink.Builder, s *share) (err error) {
	groups, refused := s.sorted(), refusals{}
	if s.Window != job.BatchWindow {
		if groups, err = s.merge(tx, groups, refused); err != nil {
			return err
		}
	}
	for _, g := range groups {
		for i, m := range s.measures {
			if g.tallies[i].overflows(m) {
				refused[g.key] = fmt.Sprintf("the measure %s of its group overflows %s", m.Name, m.resultType())
			}
		}
	}
	if len(refused) == 0 && !o.sink.final() {
		err = o.deliver(ctx, tx, courier, s, groups, refused)
	}
	if len(refused) == 0 {
		return err
	}
	return &sink.Reread{Cause: fmt.Sprintf("%d of its results cannot be stored", len(refused)), Veto: func(p record.Partition, run *record.Outcomes) {
		if StreamOf(o.sink.Job, p.Topic) == s.scope.Name {
			refused.veto(s.shape, run)
		}
	}}
}

func (r refusals) veto(sh *shape, o *record.Outcomes) {
	var key []byte
	for i := range o.Rows.Len() {
		if key = sh.appendKey(key[:0], o.Rows, i); o.Stands(i) && r[string(key)] != "" {
			o.Reject(i, r[string(key)])
		}
	}
}

// deliver lands results through the inner sink, as a batch of their own within this commit.
func (o *output) deliver(ctx context.Context, tx *ledger.Tx, courier sink.Builder, s *share, groups []*group, refused refusals) error {
	defer courier.Drop()
	p, rows := record.Partition{Topic: s.scope.Name}, s.results(groups)
	err := courier.Screen(ctx, p, rows)
	if err == nil && len(rows.Rejects) == 0 {
		err = o.send(ctx, tx, courier, p, rows)
	}
	if why, again := errors.AsType[*sink.Reread](err); again && why.Veto != nil {
		why.Veto(p, rows)
	}
	for _, reject := range rows.Rejects {
		refused[groups[reject.Record.Offset].key] = "the result of its group cannot be stored: " + reject.Reason
	}
	return err
}

func (o *output) send(ctx context.Context, tx *ledger.Tx, courier sink.Builder, p record.Partition, rows *record.Outcomes) error {
	if err := courier.Append(p, rows); err != nil {
		return err
	}
	out, err := courier.Finish()
	if err != nil {
		return err
	}
	o.delivered = append(o.delivered, out)
	var inner ledger.Commit
	err = out.Stage(ctx, &inner)
	for i := 0; i < len(inner.Effects) && err == nil; i++ {
		err = inner.Effects[i](tx)
	}
	return err
}

func (o *output) closeDelivered(landed bool) (err error) {
	for _, out := range o.delivered {
		err = errors.Join(err, out.Close(landed))
	}
	o.delivered = nil
	return err
}

func (o *output) Close(landed bool) error {
	return errors.Join(o.closeDelivered(landed), o.Output.Close(landed))
}

// results is an inner sink's output, whose files hold results and not records.
type results struct{ sink.Output }

func (r results) Stage(ctx context.Context, c *ledger.Commit) error {
	err := r.Output.Stage(ctx, c)
	for i := range c.Files {
		if c.Files[i].Kind == ledger.Data {
			c.Files[i].Kind = ledger.Results
		}
	}
	return err
}
