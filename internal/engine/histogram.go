package engine

import (
	"slices"
	"time"
)

// HistogramBounds are the longest times that a Histogram's counts take in, but for the last, which has no bound.
var HistogramBounds = [...]time.Duration{
	10 * time.Millisecond, 25 * time.Millisecond, 50 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 2500 * time.Millisecond, 5 * time.Second, 10 * time.Second, 30 * time.Second, time.Minute, 5 * time.Minute,
}

// Histogram counts times by their length, each of them once.
type Histogram struct {
	Counts [len(HistogramBounds) + 1]int64
	Sum    time.Duration
}

// Observe counts one more.
func (h *Histogram) Observe(took time.Duration) {
	i, _ := slices.BinarySearch(HistogramBounds[:], took)
	h.Counts[i]++
	h.Sum += took
}

func (h *Histogram) include(other Histogram) {
	for i, n := range other.Counts {
		h.Counts[i] += n
	}
	h.Sum += other.Sum
}
