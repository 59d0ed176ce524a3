// Package sim_test runs the real engine, sinks and SQLite ledger against a simulated source, store and clock.
// A seed chooses the job, the order of all calls, and their faults. The invariants are checked after each call.
package sim_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/weir/weir/test/effort"
)

const quickSeeds = 6

var (
	firstSeed   = flag.Uint64("seed", 1, "the first seed")
	seeds       = flag.Uint64("seeds", uint64(effort.Pick(quickSeeds, 300)), "how many seeds to run")
	someGuards  = flag.String("guards", "", "a pattern for the guards to take out, in the long run")
	journalFile = flag.String("journal", "", "a file for the last seed's steps and logs")
)

func TestMain(m *testing.M) {
	runtime.GOMAXPROCS(2) // it caps the lanes, which must not depend on the machine
	os.Exit(m.Run())
}

func simulate(t *testing.T, seed uint64) (w *world) {
	synctest.Test(t, func(t *testing.T) {
		w = newWorld(t, seed)
		w.play()
	})
	if *journalFile != "" {
		if err := os.WriteFile(*journalFile, w.journal.text.Bytes(), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return w
}

func TestSeeds(t *testing.T) {
	steps, seen := 0, map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := simulate(t, seed)
			if w.violation != nil {
				t.Errorf("%v\nstory: %+v\nreplay: go test ./test/sim -run TestSeeds -seed %d -seeds 1 -journal FILE", w.violation, w.story, seed)
			}
			steps += w.steps
			for what, n := range w.seen {
				seen[what] += n
			}
		})
	}
	t.Logf("%d steps", steps)
	for _, what := range slices.Sorted(maps.Keys(seen)) {
		t.Logf("%7d %s", seen[what], what)
	}
	wanted := []string{"range", "split", "reset commit", "seal commit", "learn commit", "stranger refused"}
	for _, f := range faults {
		wanted = append(wanted, string(f))
	}
	for _, what := range wanted {
		if seen[what] == 0 && *seeds >= quickSeeds {
			t.Errorf("no seed had a %q, so the simulation has lost its teeth", what)
		}
	}
}

// Go orders the goroutines that wake at one simulated instant, so now and then a replay differs.
func TestMostSeedsReplay(t *testing.T) {
	if !effort.Long() {
		t.Skip("only in the long run")
	}
	const tried, wanted = 12, 9
	same := 0
	for seed := range uint64(tried) {
		if bytes.Equal(simulate(t, seed).digest.Sum(nil), simulate(t, seed).digest.Sum(nil)) {
			same++
		}
	}
	if same < wanted {
		t.Errorf("only %d of %d seeds took the same steps twice", same, tried)
	}
}
