package source

import (
	"context"

	"github.com/weir/weir/internal/record"
)

// Group is membership of a consumer group, which shares out partitions and keeps offsets.
type Group interface {
	// Changes delivers what the group decides. It waits for each change's Done.
	Changes() <-chan Change

	// Committed returns the group's offsets. It leaves out partitions that have none.
	Committed(ctx context.Context) (map[record.Partition]int64, error)

	Commit(ctx context.Context, next map[record.Partition]int64) error
}

// ChangeKind says what a group has decided.
type ChangeKind int

// The kinds of change.
const (
	Gained    ChangeKind = iota // the partitions, which may be none, are this member's
	Revoked                     // they are about to be another's, so now is the time to commit
	Forfeited                   // they may be another's already
	Trouble                     // Err keeps the member out of the group: for good, if it is a halt
)

// Change is one decision of a group.
type Change struct {
	Kind       ChangeKind
	Partitions []record.Partition
	Err        error
	Done       func()
}
