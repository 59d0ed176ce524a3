//go:build linux

package main

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

// results is what happened in the rounds.
type results struct {
	mu         sync.Mutex
	counts     map[*kind]int
	recoveries []recovery
	took       time.Duration
}

// recovery is the time from the end of a round's last fault until every partition had been landed again.
type recovery struct {
	round round
	took  time.Duration
}

func (r *results) fired(k *kind) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts == nil {
		r.counts = map[*kind]int{}
	}
	r.counts[k]++
}

func (r *results) recovered(faults round, took time.Duration) {
	r.recoveries = append(r.recoveries, recovery{faults, took})
}

func (r *results) print(out io.Writer, stall time.Duration) {
	if len(r.recoveries) == 0 {
		return
	}
	slices.SortFunc(r.recoveries, func(a, b recovery) int { return int(a.took - b.took) })
	total := 0
	fmt.Fprintf(out, "\n| %-27s | Fired | Slowest recovery |\n|---|---|---|\n", "Fault")
	for _, k := range kinds {
		var slowest time.Duration
		for _, recovery := range r.recoveries {
			if slices.ContainsFunc(recovery.round, func(f fault) bool { return f.kind == k }) {
				slowest = recovery.took
			}
		}
		if total += r.counts[k]; r.counts[k] > 0 {
			fmt.Fprintf(out, "| %-27s | %5d | %14.1f s |\n", k.name, r.counts[k], slowest.Seconds())
		}
	}
	fmt.Fprintf(out, "\n%d faults in %d rounds took %s. Recovery: median %.1f s, slowest %.1f s. Longest stall of a partition: %.1f s.\n\n",
		total, len(r.recoveries), r.took.Round(time.Second),
		r.recoveries[len(r.recoveries)/2].took.Seconds(), r.recoveries[len(r.recoveries)-1].took.Seconds(), stall.Seconds())
}
