package main

import (
	"fmt"
	"slices"

	"github.com/weir/weir/bench/figures"
)

const megabyte = 1e6

// key is what the repeats of a run have in common.
type key struct {
	Workload, Contender string
	Records             size
}

// run is what one landing cost. The servers' share is not in it.
type run struct {
	key
	CPU, Wall   float64 // seconds; CPU is user and system time
	Peak, Bytes int64   // of resident memory, and of output
	Files       int64
	Version     string
	ReadByAll   bool   `json:",omitempty"` // PyArrow and Spark checked it too
	Failure     string `json:",omitempty"`
}

func (r run) String() string {
	name := fmt.Sprintf("%s, %s, %v", r.Workload, r.Contender, r.Records)
	if r.Failure != "" {
		return name + ": FAILED: " + r.Failure
	}
	return fmt.Sprintf("%s: %.2f CPU s, %.2f wall s, %.0f MB peak, %.1f MB in %d files", name, r.CPU, r.Wall, peakMB(r), outputMB(r), r.Files)
}

func cpuSeconds(r run) float64       { return r.CPU }
func wallSeconds(r run) float64      { return r.Wall }
func recordsPerSecond(r run) float64 { return float64(r.Records) / r.Wall }
func coresBusy(r run) float64        { return r.CPU / r.Wall }
func peakMB(r run) float64           { return float64(r.Peak) / megabyte }
func outputMB(r run) float64         { return float64(r.Bytes) / megabyte }
func fileCount(r run) float64        { return float64(r.Files) }

type results map[key][]run

func (rs results) add(r run) { rs[r.key] = append(rs[r.key], r) }

// spread is a median and the extremes around it.
type spread struct{ least, median, most float64 }

// of sums up one measure of the good runs, and returns false if there are none.
func (rs results) of(k key, measure func(run) float64) (spread, bool) {
	var values []float64
	for _, r := range rs[k] {
		if r.Failure == "" {
			values = append(values, measure(r))
		}
	}
	if len(values) == 0 {
		return spread{}, false
	}
	return spread{slices.Min(values), figures.Median(values), slices.Max(values)}, true
}

func (rs results) failures(k key) (failed []run) {
	return slices.DeleteFunc(slices.Clone(rs[k]), func(r run) bool { return r.Failure == "" })
}

// steady is the line through a contender's CPU time at two sizes.
type steady struct {
	rate    spread  // records a CPU-second; its extremes pair the runs that differ most and least
	startUp float64 // the CPU seconds that the rate does not account for
}

// steady returns false if a size has no good run, or the two sizes' costs overlap.
func (rs results) steady(workload, contender string, s sizes) (steady, bool) {
	small, hasSmall := rs.of(key{workload, contender, s.small}, cpuSeconds)
	large, hasLarge := rs.of(key{workload, contender, s.large}, cpuSeconds)
	if !hasSmall || !hasLarge || large.least <= small.most {
		return steady{}, false
	}
	records := float64(s.large - s.small)
	rate := spread{records / (large.most - small.least), records / (large.median - small.median), records / (large.least - small.most)}
	return steady{rate, small.median - float64(s.small)/rate.median}, true
}
