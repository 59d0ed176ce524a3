package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

const (
	lookupTimeout  = 20 * time.Second // for all the attempts of one call
	lookupAttempts = 6                // which, with their backoff, outlast a routine election

	nearEdits = 2 // how far a topic's name may be from a missing one, and be suggested
	nearNames = 3
)

// Bounds implements source.Supplier. A missing topic is an outage, as it may yet be created.
func (s *Supplier) Bounds(ctx context.Context) (map[record.Partition]source.Bounds, error) {
	var some map[record.Partition]source.Bounds
	var partial *source.Partial
	all, err := persist(ctx, func(ctx context.Context) (map[record.Partition]source.Bounds, error) {
		bounds, failed, err := s.bounds(ctx)
		if err != nil || len(failed) == 0 {
			return bounds, err
		}
		if ctx.Err() == nil || partial == nil { // the time that one dead broker takes must not fail the topics of the others
			some, partial = bounds, &source.Partial{Topics: failed}
		}
		return nil, partial
	})
	if err == nil || partial == nil {
		return all, err
	}
	for topic, cause := range partial.Topics {
		if missing, ok := errors.AsType[missingTopic](cause); ok {
			partial.Topics[topic] = s.suggest(ctx, missing)
		}
	}
	if len(some) == 0 {
		return nil, partial.Unwrap()
	}
	return some, partial
}

// OffsetsAt implements source.Supplier. It looks no further than the last stable offset.
func (s *Supplier) OffsetsAt(ctx context.Context, partitions []record.Partition, t time.Time) (map[record.Partition]int64, error) {
	if len(partitions) == 0 {
		return map[record.Partition]int64{}, nil
	}
	// Round up to Kafka's milliseconds. Negative times are codes for other questions.
	question := lookup{max(0, t.Add(time.Millisecond-1).UnixMilli()), readCommitted}
	return persist(ctx, func(ctx context.Context) (map[record.Partition]int64, error) {
		l, err := s.cluster.layout(ctx, topicsOf(partitions))
		if err != nil {
			return nil, err
		}
		failed := failures{}
		offsets := s.cluster.lookUp(ctx, l, partitions, question, failed)
		if len(failed) > 0 {
			return nil, (&source.Partial{Topics: failed}).Unwrap()
		}
		maps.DeleteFunc(offsets, func(_ record.Partition, offset int64) bool { return offset < 0 })
		return offsets, nil
	})
}

// persist makes a few attempts, and returns the last one's error.
func persist[T any](ctx context.Context, attempt func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	for failures := 1; ; failures++ {
		result, err := attempt(ctx)
		if err == nil || halt.Is(source.AtStart(err)) || failures == lookupAttempts {
			return result, err
		}
		select {
		case <-time.After(backoff(failures)):
		case <-ctx.Done():
			return result, err
		}
	}
}

// failures holds the first reason for each topic that has one.
type failures map[string]error

func (f failures) note(topic string, err error) { f[topic] = cmp.Or(f[topic], err) }

// bounds leaves out the whole of a topic if it cannot list any part of it.
func (s *Supplier) bounds(ctx context.Context) (map[record.Partition]source.Bounds, failures, error) {
	l, err := s.cluster.layout(ctx, s.src.Topics)
	if err != nil {
		return nil, nil, err
	}
	failed := failures{}
	partitions := s.partitionsIn(l, failed)
	// Each only grows, so asking in this order keeps them in order.
	var offsets [3]map[record.Partition]int64
	for i, question := range []lookup{earliest, lastStable, highWatermark} {
		offsets[i] = s.cluster.lookUp(ctx, l, partitions, question, failed)
		partitions = slices.DeleteFunc(partitions, func(p record.Partition) bool { return failed[p.Topic] != nil })
	}
	bounds := map[record.Partition]source.Bounds{}
	for _, p := range partitions {
		first := offsets[0][p]
		latest := max(first, offsets[1][p]) // retention can overtake an open transaction
		bounds[p] = source.Bounds{Identity: l[p.Topic].identity, Earliest: first, Latest: latest, Written: max(latest, offsets[2][p])}
	}
	return bounds, failed, nil
}

// partitionsIn lists the partitions of the job's topics.
func (s *Supplier) partitionsIn(l layout, failed failures) (partitions []record.Partition) {
	for _, name := range s.topicsIn(l) {
		topic, listed := l[name]
		if !listed {
			failed.note(name, missingTopic(name))
		} else if topic.err != nil {
			failed.note(name, topic.err)
			continue
		}
		for number := range int32(len(topic.routes) + len(topic.leaderless)) {
			partitions = append(partitions, record.Partition{Topic: name, Number: number})
		}
	}
	return partitions
}

func (s *Supplier) topicsIn(l layout) []string {
	if s.src.Pattern == nil {
		return slices.Compact(slices.Sorted(slices.Values(s.src.Topics)))
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l)), func(name string) bool {
		return l[name].internal || !s.src.Pattern.MatchString(name) || s.src.Exclude != nil && s.src.Exclude.MatchString(name)
	})
}

// suggest adds the names that may have been meant.
func (s *Supplier) suggest(ctx context.Context, missing missingTopic) error {
	all, _ := s.cluster.layout(ctx, nil) // without it, the error only lacks a hint
	near := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		edits := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(string(missing)))
		return edits > nearEdits || name == string(missing)
	})
	if len(near) == 0 {
		return missing
	}
	return fmt.Errorf("%w; similar names: %s", missing, strings.Join(near[:min(len(near), nearNames)], ", "))
}

// lookUp puts one question to the leaders of all the partitions at once.
func (c cluster) lookUp(ctx context.Context, l layout, partitions []record.Partition, question lookup, failed failures) map[record.Partition]int64 {
	var group sync.WaitGroup
	var mu sync.Mutex
	offsets := map[record.Partition]int64{}
	for leader, routes := range l.byLeader(partitions, failed) {
		group.Go(func() {
			asked := led{leader, routes}
			got := c.listOffsets(ctx, asked, question)
			mu.Lock()
			defer mu.Unlock()
			for _, p := range asked.sorted() {
				if offsets[p] = got[p].offset; got[p].err != nil {
					failed.note(p.Topic, fmt.Errorf("%s: %w", p, got[p].err))
				}
			}
		})
	}
	group.Wait()
	return offsets
}

func (l layout) byLeader(partitions []record.Partition, failed failures) map[broker]map[record.Partition]route {
	leaders := map[broker]map[record.Partition]route{}
	for _, p := range partitions {
		r, err := l.route(p)
		if err != nil {
			failed.note(p.Topic, err)
			continue
		}
		if leaders[r.leader] == nil {
			leaders[r.leader] = map[record.Partition]route{}
		}
		leaders[r.leader][p] = r
	}
	return leaders
}

func topicsOf(partitions []record.Partition) []string {
	var topics []string
	for _, p := range partitions {
		topics = append(topics, p.Topic)
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}
