package main

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/weir/weir/bench/figures"
)

// unknown stands for a figure that the runs do not give.
const unknown = "n/a"

// report is the results of the chosen workloads and contenders, as Markdown.
type report struct {
	options
	results
}

func (r report) String() string {
	return "\n## Steady state\n\nThe difference between a small run and a large one, which takes out start-up and warm-up. " +
		"It is " + unknown + " if a size has no good run, or if the sizes' costs overlap, and it is rough if they differ by under a few seconds.\n" + r.steadyTable() +
		"\n## Weir against each peer\n\nSteady rate is from the table above, and the other columns compare the large runs. Output is Weir's over the peer's; the rest say how many times better Weir is.\n" +
		r.ratioTable() +
		"\n## Runs\n\nMedians, with the least and the most in brackets. CPU is the contender's own, user and system. 1 MB is a million bytes.\n" +
		r.runTable() + r.notes()
}

func (r report) pairs() iter.Seq2[string, contender] {
	return func(yield func(string, contender) bool) {
		for _, t := range r.tasks() {
			for _, c := range r.entrants(t) {
				if !yield(t.name, c) {
					return
				}
			}
		}
	}
}

func (r report) keys() (keys []key) {
	for workload, c := range r.pairs() {
		s := r.sizesOf(workload)
		keys = append(keys, key{workload, c.name, s.small}, key{workload, c.name, s.large})
	}
	return keys
}

// rate returns the median steady rate, or 0 if there is none.
func (r report) rate(workload, contender string) float64 {
	s, _ := r.steady(workload, contender, r.sizesOf(workload))
	return s.rate.median
}

func (r report) steadyTable() string {
	table := figures.Header("Workload", "Contender", "Sizes", "Records a CPU-second", "CPU ns a record", "CPU over Weir's headline", "Start-up CPU s")
	for workload, c := range r.pairs() {
		sizes := r.sizesOf(workload)
		cells := []string{unknown, unknown, unknown, unknown}
		if s, ok := r.steady(workload, c.name, sizes); ok {
			cells = []string{s.rate.format(thousands), whole(1e9 / s.rate.median), ratio(r.rate(headline, subject), s.rate.median), decimals(1)(s.startUp)}
		}
		table += figures.Row(append([]string{workload, c.name, fmt.Sprint(sizes.small, " to ", sizes.large)}, cells...)...)
	}
	return table
}

func (r report) ratioTable() string {
	table := figures.Header("Workload", "Peer", "Steady rate", "CPU seconds", "Wall time", "Peak memory", "Output")
	for workload, c := range r.pairs() {
		if !c.peer {
			continue
		}
		median := func(contender string, measure func(run) float64) float64 {
			s, _ := r.of(key{workload, contender, r.sizesOf(workload).large}, measure)
			return s.median
		}
		saving := func(measure func(run) float64) string {
			return ratio(median(c.name, measure), median(subject, measure))
		}
		wall := saving(wallSeconds)
		if c.waits {
			wall = "not comparable"
		}
		table += figures.Row(workload, c.name, ratio(r.rate(workload, subject), r.rate(workload, c.name)),
			saving(cpuSeconds), wall, saving(peakMB), ratio(median(subject, outputMB), median(c.name, outputMB)))
	}
	return table
}

var runColumns = []struct {
	name    string
	measure func(run) float64
	format  func(float64) string
}{
	{"Records a second", recordsPerSecond, thousands},
	{"CPU s", cpuSeconds, decimals(2)},
	{"Wall s", wallSeconds, decimals(2)},
	{"Cores busy", coresBusy, decimals(2)},
	{"Peak MB", peakMB, whole},
	{"Output MB", outputMB, decimals(1)},
	{"Files", fileCount, whole},
}

func (r report) runTable() string {
	names := []string{"Workload", "Contender", "Records", "Runs"}
	for _, column := range runColumns {
		names = append(names, column.name)
	}
	table := figures.Header(names...)
	for _, k := range r.keys() {
		runs := strconv.Itoa(len(r.results[k]))
		if failed := len(r.failures(k)); failed > 0 {
			runs = fmt.Sprintf("**%d of %s failed**", failed, runs)
		}
		cells := []string{k.Workload, k.Contender, k.Records.String(), runs}
		for _, column := range runColumns {
			cell := unknown
			if s, ok := r.of(k, column.measure); ok {
				cell = s.format(column.format)
			}
			cells = append(cells, cell)
		}
		table += figures.Row(cells...)
	}
	return table
}

func (r report) notes() string {
	notes := []string{"DuckDB found the generator's totals in the output of every run that is not marked as failed. The floor writes nothing, and counts its records."}
	note := func(line string) {
		if !slices.Contains(notes, line) {
			notes = append(notes, line)
		}
	}
	for _, c := range contenders {
		if c.waits && r.contenders.has(c.name) {
			note("The wall time of " + c.name + " includes waits for its commit timer, so compare its CPU time only.")
		}
	}
	for _, k := range r.keys() {
		for _, one := range r.results[k] {
			if one.Version != "" {
				note("`" + one.Contender + "`: " + one.Version + ".")
			}
			if one.ReadByAll {
				note("PyArrow and Spark found the same totals in Weir's headline output of " + one.Records.String() + " records.")
			}
			if one.Failure != "" {
				firstLine, _, _ := strings.Cut(one.String(), "\n")
				note(firstLine)
			}
		}
	}
	return "\n- " + strings.Join(notes, "\n- ") + "\n"
}

func (s spread) format(number func(float64) string) string {
	if least, most := number(s.least), number(s.most); least != most {
		return fmt.Sprintf("%s (%s–%s)", number(s.median), least, most)
	}
	return number(s.median)
}

// ratio takes 0 for a figure that is missing.
func ratio(a, b float64) string {
	if a == 0 || b == 0 {
		return unknown
	}
	return fmt.Sprintf("%.2f×", a/b)
}

func whole(n float64) string     { return humanize.Comma(int64(math.Round(n))) }
func thousands(n float64) string { return whole(1000 * math.Round(n/1000)) }

func decimals(places int) func(float64) string {
	return func(n float64) string { return strconv.FormatFloat(n, 'f', places, 64) }
}
