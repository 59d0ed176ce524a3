package dedupe

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/sqldb"
	"github.com/weir/weir/internal/state"
)

var errBeaten = &sink.Reread{Cause: "another commit landed one of its dedupe keys first, or the key expired"}

// output implements sink.Output.
type output struct {
	sink.Output
	topics map[string]*claims
	within int64
}

func (o *output) Stage(ctx context.Context, c *ledger.Commit) error {
	for topic, claimed := range o.topics {
		c.Effects = append(c.Effects, func(tx *ledger.Tx) error { return claimed.write(tx, topic, o.within) })
	}
	return o.Output.Stage(ctx, c)
}

// write inserts the keys that were new under the table's unique constraint, which fails if another commit
// has landed one since. The few that were known, it looks up again now that no other commit can land.
func (c *claims) write(tx *ledger.Tx, topic string, within int64) error {
	scope, err := state.Open(tx, state.Keys, topic)
	if err == nil {
		err = cmp.Or(requireShape(scope, c.shape), scope.Reshape(tx, c.shape))
	}
	if err != nil {
		return err
	}
	var fresh []state.Entry
	again := map[string][]int64{}
	for _, e := range c.entries {
		switch {
		case e.time < scope.Floor:
			return errBeaten
		case e.known || scope.Floor != c.floor: // since the floor rose, a key may have landed, expired and landed again
			again[e.key] = append(again[e.key], e.time)
		default:
			fresh = append(fresh, state.Entry{Key: e.key, Micros: e.time})
		}
	}
	if err := scope.Insert(tx, fresh); err != nil {
		if _, clash := errors.AsType[*sqldb.Refusal](err); clash {
			return errBeaten
		}
		return err
	}
	stored, err := scope.Get(tx, slices.Collect(maps.Keys(again)))
	if err != nil {
		return err
	}
	var changed []state.Entry
	for key, times := range again {
		if entry, known := stored[key]; known {
			if slices.ContainsFunc(times, func(t int64) bool { return landedNear(entry, t, within) }) {
				return errBeaten
			}
			times = slices.DeleteFunc(append(times, landings(entry)...), func(t int64) bool { return t < scope.Floor-within })
		}
		changed = append(changed, entryOf(key, times))
	}
	return scope.Put(tx, changed)
}

// entryOf expires with the newest of a key's landings. Its content lists the others.
func entryOf(key string, times []int64) state.Entry {
	slices.Sort(times)
	e := state.Entry{Key: key, Micros: times[len(times)-1]}
	for _, t := range times[:len(times)-1] {
		e.Content = binary.BigEndian.AppendUint64(e.Content, uint64(t))
	}
	return e
}

func landings(e state.Entry) []int64 {
	times := []int64{e.Micros}
	for t := range slices.Chunk(e.Content, 8) {
		times = append(times, int64(binary.BigEndian.Uint64(t)))
	}
	return times
}

func landedNear(e state.Entry, time, within int64) bool {
	return isNear(e.Micros, time, within) || len(e.Content) > 0 && slices.ContainsFunc(landings(e), func(t int64) bool { return isNear(t, time, within) })
}
