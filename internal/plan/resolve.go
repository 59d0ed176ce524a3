// Package plan decides what a run or a reset does to a job's cursors.
// Apart from looking up times in the log, it is plain functions of its inputs.
package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

// namesShown is how many partitions a message lists before it counts the rest.
const namesShown = 10

// Logs is what each of the job's partitions holds.
type Logs = map[record.Partition]source.Bounds

// Mark is a position in one partition.
type Mark struct {
	Offset int64
	Oldest bool // it means "as far back as there is", rather than this very offset
	Cut    bool // it lay past the last stable offset, and was cut back to it
}

// Marks is a position in every partition.
type Marks map[record.Partition]Mark

// Resolve finds a position in each of the logs.
func Resolve(ctx context.Context, supplier source.Supplier, logs Logs, position job.Position) (Marks, error) {
	partitions := Sorted(logs)
	var atTime map[record.Partition]int64
	var err error
	switch position.Kind {
	case job.AtTime:
		atTime, err = supplier.OffsetsAt(ctx, partitions, position.Time)
	case job.PerPartition:
		err = requireSame(logs, position.Offsets)
	default:
	}
	if err != nil {
		return nil, err
	}
	marks := make(Marks, len(logs))
	for p, log := range logs {
		switch position.Kind {
		case job.Earliest:
			marks[p] = byNumber(log, job.SparkEarliest)
		case job.Latest:
			marks[p] = byNumber(log, job.SparkLatest)
		case job.AtOffset:
			marks[p] = byNumber(log, position.Offset)
		case job.PerPartition:
			marks[p] = byNumber(log, position.Offsets[p])
		case job.AtTime:
			offset, found := atTime[p]
			if !found || offset > log.Latest {
				offset = log.Latest
			}
			marks[p] = Mark{Offset: offset, Oldest: offset <= log.Earliest}
		}
	}
	return marks, nil
}

func byNumber(log source.Bounds, offset int64) Mark {
	switch offset {
	case job.SparkEarliest:
		return Mark{Offset: log.Earliest, Oldest: true}
	case job.SparkLatest:
		return Mark{Offset: log.Latest}
	}
	return Mark{Offset: min(offset, log.Latest), Cut: offset > log.Latest}
}

// Cut lists the partitions in which the position was cut back, or returns "".
func (m Marks) Cut() string {
	return list(slices.DeleteFunc(Sorted(m), func(p record.Partition) bool { return !m[p].Cut }))
}

func requireSame(logs Logs, offsets map[record.Partition]int64) error {
	if missing := absent(logs, offsets); missing != "" {
		return halt.Errorf(halt.Usage, "the offsets leave out %s", missing).
			Try("give every partition an offset: -2 stands for its earliest and -1 for its latest")
	}
	if unknown := absent(offsets, logs); unknown != "" {
		return halt.Errorf(halt.Usage, "the offsets name %s, which the job does not read", unknown)
	}
	return nil
}

// absent lists the partitions of a that are not in b.
func absent[A, B source.Bounds | record.Span | int64](a map[record.Partition]A, b map[record.Partition]B) string {
	return list(slices.DeleteFunc(Sorted(a), func(p record.Partition) bool {
		_, found := b[p]
		return found
	}))
}

// Topics maps each of the logs' topics to its cluster's id.
func Topics(logs Logs) map[string]string {
	topics := map[string]string{}
	for p, log := range logs {
		topics[p.Topic] = log.Cluster
	}
	return topics
}

// Sorted returns a map's partitions in order.
func Sorted[V any](m map[record.Partition]V) []record.Partition {
	return slices.SortedFunc(maps.Keys(m), record.Partition.Compare)
}

func list(partitions []record.Partition) string {
	var names []string
	for _, p := range partitions[:min(len(partitions), namesShown)] {
		names = append(names, p.String())
	}
	if more := len(partitions) - namesShown; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}

// ByTopic sorts logs by their topics.
func ByTopic(logs Logs) map[string]Logs {
	topics := map[string]Logs{}
	for p, log := range logs {
		if topics[p.Topic] == nil {
			topics[p.Topic] = Logs{}
		}
		topics[p.Topic][p] = log
	}
	return topics
}
