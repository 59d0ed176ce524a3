package engine

import (
	"maps"
	"slices"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

// isolates reports whether a topic that cannot start may be left out. One that is taken up later carries on from
// its cursors or starts at its oldest record, so no run that is to start anywhere else can leave one out.
func (e *Engine) isolates(state *ledger.State) bool {
	return e.progress.planned.Load() || state.Started && e.From == nil && e.Spans == nil
}

// setAside stops the topics that cannot be read, and takes them out of those found. It halts if no other is left.
func (e *Engine) setAside(state *ledger.State, logs, found plan.Logs) error {
	if e.Spans != nil {
		logs = found
	}
	topics := plan.Topics(logs)
	for topic := range e.unlisted { // it may be back in a moment
		topics[topic] = ""
	}
	e.share.know(topics)
	for topic, cause := range e.unlisted {
		if e.To != nil {
			e.fail(topicHalt{topic, halt.Errorf(halt.Failed, "cannot read the topic %s: %w", topic, cause)})
		} else {
			e.Log.Warn("waiting for a topic", "topic", topic, "error", cause)
			e.topicWaits.note("topic "+topic, cause)
		}
	}
	if !e.isolates(state) {
		return nil
	}
	for topic, theirs := range plan.ByTopic(found) {
		if !e.share.stopped(topic) {
			if err := plan.Verify(state, theirs); err != nil {
				e.fail(topicHalt{topic, err})
			}
		}
	}
	maps.DeleteFunc(found, func(p record.Partition, _ source.Bounds) bool { return e.share.stopped(p.Topic) })
	if len(topics) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(topics)), func(topic string) bool { return !e.share.stopped(topic) }) {
		return e.share.halts()
	}
	return nil
}

// setAsideLosses stops the topics that have lost records, and takes them out of the ranges.
func (e *Engine) setAsideLosses(state *ledger.State, ranges map[record.Partition]plan.Range, logs plan.Logs) {
	groups, losses := state.ByPartition(), map[string][]error{}
	for _, p := range plan.Sorted(ranges) {
		if err := ranges[p].Losses(groups[p], logs[p]); err != nil && !e.Job.Source.SkipDataLoss {
			losses[p.Topic] = append(losses[p.Topic], err)
		}
	}
	for topic, theirs := range losses {
		e.fail(topicHalt{topic, plan.Join(theirs)})
	}
	maps.DeleteFunc(ranges, func(p record.Partition, _ plan.Range) bool { return losses[p.Topic] != nil })
}
