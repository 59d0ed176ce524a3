package iceberg

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/sink/iceberg/catalog"
)

// Problems says what is wrong with the job's tables that no live file shows. The state must have been read before the call.
func (s *Sink) Problems(ctx context.Context, state *ledger.State) (problems []string, _ error) {
	var tables []*inventory
	for _, name := range s.tablesOf(state) {
		v, err := s.survey(ctx, name, true)
		if errors.Is(err, catalog.ErrNoTable) {
			continue
		}
		if err != nil {
			return nil, err
		}
		tables = append(tables, v)
		for _, location := range v.missing {
			problems = append(problems, fmt.Sprintf("the table %s needs %s, which is missing", name, location))
		}
		for _, file := range slices.Compact(slices.Sorted(slices.Values(v.repeated))) {
			problems = append(problems, fmt.Sprintf("the table %s lists %s more than once, so readers see its rows again", name, file))
		}
	}
	// A compaction that its table left out is undone before it counts as published, and then retires no source.
	err := ledger.EachCommit(ctx, s.Ledger, state.LastCommit, func(c *ledger.Commit) {
		if c.Kind != ledger.Compact || !state.Published(c.Number) {
			return
		}
		for _, v := range tables {
			for _, f := range c.Retires {
				if _, held := v.files[f.Path]; held {
					problems = append(problems, fmt.Sprintf("the table %s lists %s, whose rows commit %d merged into another file", v.Name, f.Path, c.Number))
				}
			}
		}
	})
	return problems, err
}
