package program

import (
	"context"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink"
)

// Mapped wraps a sink, and notes how many more rows than records each commit has, so that the audit still adds up.
type Mapped struct{ sink.Sink }

// NewBuilder implements sink.Sink.
func (s Mapped) NewBuilder(memory int64) sink.Builder {
	return &mappedBuilder{Builder: s.Sink.NewBuilder(memory)}
}

type mappedBuilder struct {
	sink.Builder
	extra int64
}

func (b *mappedBuilder) Append(p record.Partition, o *record.Outcomes) error {
	b.extra += o.StandingRows() - o.Counts().Landed
	return b.Builder.Append(p, o)
}

func (b *mappedBuilder) Finish() (sink.Output, error) {
	inner, err := b.Builder.Finish()
	output := mappedOutput{inner, b.extra}
	b.extra = 0
	return output, err
}

func (b *mappedBuilder) Drop() {
	b.extra = 0
	b.Builder.Drop()
}

type mappedOutput struct {
	sink.Output
	extra int64
}

func (o mappedOutput) Stage(ctx context.Context, c *ledger.Commit) error {
	err := o.Output.Stage(ctx, c)
	if err == nil && o.extra > 0 {
		c.Files = append(c.Files, ledger.File{Kind: ledger.Extra, Rows: o.extra})
	}
	return err
}
