package aggregate

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/state"
)

// maxGroupBytes bounds a stored group, which each commit that touches it reads and writes whole.
const maxGroupBytes = 16 << 20

var (
	errClosed  = &sink.Reread{Cause: "one of its windows has closed since it was read"}
	errDamaged = halt.Errorf(halt.Mismatch, "the aggregate's state is damaged in the ledger").Try("restore the ledger")
)

// merge adds the batch's groups to the stored ones, and returns those as they now are. No other commit can land meanwhile.
func (s *share) merge(tx *ledger.Tx, deltas []*group, refused refusals) ([]*group, error) {
	scope, err := s.open(tx)
	if err != nil {
		return nil, err
	}
	if scope.Floor > 0 && deltas[0].start() < scope.Floor { // they are in order
		return nil, errClosed
	}
	merged, err := s.load(tx, scope, deltas)
	if err == nil {
		err = s.countDistinct(tx, merged, deltas)
	}
	if err != nil {
		return nil, err
	}
	limit, err := tx.MaxStatement()
	limit = min(maxGroupBytes, limit/2-1024) // bytes are sent in hexadecimal
	entries := make([]state.Entry, len(merged))
	for i, g := range merged {
		for n, m := range s.measures {
			g.tallies[n].merge(m.Function, &deltas[i].tallies[n])
		}
		if entries[i] = s.entry(g); len(entries[i].Content) > limit {
			refused[g.key] = fmt.Sprintf("its group's state would pass the limit of %d bytes", limit)
		}
	}
	if err != nil || len(refused) > 0 {
		return merged, err
	}
	return merged, scope.Put(tx, entries)
}

func (s *share) open(tx *ledger.Tx) (state.Scope, error) {
	scope, err := state.Open(tx, state.Groups, s.scope.Name)
	if err != nil {
		return scope, err
	}
	held, err := operandsIn(scope)
	if err == nil {
		held, err = held.admit(s.held)
	}
	if err != nil {
		return scope, err
	}
	return scope, scope.Reshape(tx, held.String())
}

// load returns the stored group for each of deltas, or an empty one.
func (s *share) load(tx *ledger.Tx, scope state.Scope, deltas []*group) ([]*group, error) {
	keys, groups := make([]string, len(deltas)), make([]*group, len(deltas))
	for i, g := range deltas {
		keys[i] = g.storedKey()
	}
	stored, err := scope.Get(tx, keys)
	for i := 0; i < len(keys) && err == nil; i++ {
		if e, known := stored[keys[i]]; known {
			groups[i], err = s.mustRestore(e)
		} else {
			groups[i] = s.newGroup(deltas[i].key)
		}
	}
	return groups, err
}

func (sh *shape) mustRestore(e state.Entry) (*group, error) {
	g, whole := sh.restore(e)
	if !whole {
		return nil, errDamaged
	}
	return g, nil
}

// countDistinct stores the members that are new, and counts them. They have entries of
// their own, so that a commit costs no more when its groups have counted millions.
func (s *share) countDistinct(tx *ledger.Tx, merged, deltas []*group) error {
	type counted struct {
		start   int64
		tallies []*tally
	}
	members := map[string]counted{}
	var key []byte
	for i, g := range merged {
		for n, m := range s.measures {
			if m.Function != job.CountDistinct {
				continue
			}
			t := &g.tallies[n]
			if t.epoch == 0 {
				t.epoch = tx.Job.LastCommit
			}
			for member := range deltas[i].tallies[n].members {
				key = append(record.AppendIntKey(binary.BigEndian.AppendUint32(append(key[:0], g.key...), m.tag), t.epoch), member...)
				short := string(state.Shorten(key))
				members[short] = counted{g.start(), append(members[short].tallies, t)}
			}
		}
	}
	if len(members) == 0 {
		return nil
	}
	scope, err := state.Open(tx, state.Members, s.scope.Name)
	if err != nil {
		return err
	}
	stored, err := scope.Get(tx, slices.Sorted(maps.Keys(members)))
	if err != nil {
		return err
	}
	var fresh []state.Entry
	for key, c := range members {
		if _, known := stored[key]; !known {
			fresh = append(fresh, state.Entry{Key: key, Micros: c.start})
			for _, t := range c.tallies {
				t.count++
			}
		}
	}
	return scope.Insert(tx, fresh)
}
