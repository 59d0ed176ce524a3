package files

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/weir/weir/internal/ledger"
)

// The sink keeps a copy of the job's commits, from which a lost ledger is rebuilt. The latest are in the
// marker, and the rest in volumes beside it: gzip members of JSON Lines, so that joining them is copying.
const (
	volumeName = "%020d-%020d-%d-%s.history" // its first and last commits, its tier and its ledger

	// markerEntries is how many commits, spans and files a marker holds before they go into a volume.
	markerEntries = 500

	// Each volumesPerTier volumes are joined into one of the next tier, so they stay few.
	volumesPerTier = 16
	topTier        = 3
)

type volume struct {
	path        string
	first, last int64
	tier        int
	ledger      string
}

func parseVolume(dir, name string) (v volume, ok bool) {
	v.path = dir + "/" + name
	_, err := fmt.Sscanf(name, "%d-%d-%d-%32s.history", &v.first, &v.last, &v.tier, &v.ledger)
	return v, err == nil && strings.HasSuffix(name, ".history")
}

// chain returns the fewest volumes that hold the commits from the first on, and the last of those.
// Workers that write at once can leave others that overlap them.
func chain(volumes []volume, ledgerID string) (links []volume, reached int64) {
	for {
		var best volume
		for _, v := range volumes {
			if v.ledger == ledgerID && v.first <= reached+1 && (v.last > best.last || v.last == best.last && v.tier > best.tier) {
				best = v
			}
		}
		if best.last <= reached {
			return links, reached
		}
		links, reached = append(links, best), best.last
	}
}

// chronicle returns the commits that the state's marker must hold. If they are many, it puts them in a volume instead.
//
// A volume holds only commits that a marker has had, in this sink or an earlier one. Otherwise a rebuild from
// that marker would give their numbers to others, and the volume would be wrong.
func (s *Sink) chronicle(ctx context.Context, listed listing, state *ledger.State) (recent []ledger.Commit, err error) {
	marked, _ := newestWhole(listed.markers)
	_, reached := chain(listed.volumes, state.ID)
	settled, entries := max(marked.commit, state.SinkCommit), 0
	for commits, err := range ledger.Between(ctx, s.Ledger, reached+1, state.LastCommit) {
		if err != nil {
			return nil, err
		}
		for _, c := range commits {
			entries += 1 + len(c.Spans) + len(c.Files) + len(c.Retires)
		}
		if recent = append(recent, commits...); entries > markerEntries && reached < settled {
			v := volume{first: reached + 1, last: settled, ledger: state.ID}
			if err := s.writeVolume(ctx, state, v); err != nil {
				return nil, err
			}
			return s.chronicle(ctx, listing{listed.markers, append(listed.volumes, v)}, state)
		}
	}
	return recent, nil
}

func (s *Sink) volumePath(v volume, state *ledger.State) string {
	return s.markersDir() + "/" + fmt.Sprintf(volumeName, v.first, v.last, v.tier, state.ID)
}

// writeVolume copies commits from the ledger.
func (s *Sink) writeVolume(ctx context.Context, state *ledger.State, v volume) error {
	return pipe(func(content io.Reader) error { return s.writeOnce(ctx, state, s.volumePath(v, state), content) }, func(w io.Writer) error {
		packed := gzip.NewWriter(w)
		lines := json.NewEncoder(packed)
		for commits, err := range ledger.Between(ctx, s.Ledger, v.first, v.last) {
			for i := 0; i < len(commits) && err == nil; i++ {
				err = lines.Encode(&commits[i])
			}
			if err != nil {
				return err
			}
		}
		return packed.Close()
	})
}

// tidyHistory joins volumes, and deletes those that others cover.
func (s *Sink) tidyHistory(ctx context.Context, listed listing, state *ledger.State) error {
	links, reached := chain(listed.volumes, state.ID)
	needless := slices.DeleteFunc(slices.Clone(listed.volumes), func(v volume) bool { return v.ledger == state.ID && (v.last > reached || slices.Contains(links, v)) })
	for tier := range topTier {
		i := slices.IndexFunc(links, func(v volume) bool { return v.tier == tier })
		if i < 0 || len(links)-i < volumesPerTier || links[i+volumesPerTier-1].tier < tier {
			continue
		}
		joined := volume{first: links[i].first, last: reached, tier: tier + 1}
		if err := s.joinVolumes(ctx, state, joined, links[i:]); err != nil {
			return err
		}
		needless = append(needless, links[i:]...)
		break
	}
	return s.InParallel(ctx, len(needless), func(i int) error { return s.Store.Remove(ctx, needless[i].path) })
}

func (s *Sink) joinVolumes(ctx context.Context, state *ledger.State, joined volume, parts []volume) error {
	return pipe(func(content io.Reader) error { return s.writeOnce(ctx, state, s.volumePath(joined, state), content) }, func(w io.Writer) error {
		for _, v := range parts {
			content, err := s.Store.Open(ctx, v.path, 0)
			if err != nil {
				return err
			}
			_, err = io.Copy(w, content)
			if err := errors.Join(err, content.Close()); err != nil {
				return err
			}
		}
		return nil
	})
}

// Abridge writes the history anew from the ledger, once that has folded commits.
func (s *Sink) Abridge(ctx context.Context) error {
	listed, state, err := s.guardedState(ctx)
	marked, _ := newestWhole(listed.markers)
	if err != nil || len(listed.volumes) == 0 {
		return err
	}
	if err := s.writeVolume(ctx, state, volume{first: 1, last: marked.commit, tier: topTier}); err != nil {
		return err
	}
	return s.Collect(ctx)
}
