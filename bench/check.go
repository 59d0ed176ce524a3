package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/weir/weir/internal/workload"
)

// finding is what read.py prints.
type finding struct {
	Files, Bytes int64
	Layout       string
	Totals       []string
}

// checker keeps the generator's totals, which take seconds to add up.
type checker map[question][]string

type question struct {
	query   string
	records size
}

// check fails unless the folder holds exactly the generator's records.
func (c checker) check(ctx context.Context, folder string, want expectation, records size) (found finding, err error) {
	printed, err := outputOf(exec.CommandContext(ctx, addressOf("python"), "bench/read.py", want.reader, filepath.Join("bench/expect", want.query), folder))
	if err == nil {
		err = json.Unmarshal(printed, &found)
	}
	if err != nil {
		return found, fmt.Errorf("reading the output (%s): %w", want.reader, err)
	}
	q := question{want.query, records}
	if c[q] == nil {
		c[q] = want.totals(workload.Benchmark(int64(records)))
	}
	if err := found.compare(want.layout, c[q]); err != nil {
		return found, fmt.Errorf("wrong output (%s): %w", want.reader, err)
	}
	return found, nil
}

func (f finding) compare(layout string, totals []string) error {
	if f.Layout != layout {
		return fmt.Errorf("its layout is %q, not %q", f.Layout, layout)
	}
	for _, line := range totals {
		if !slices.Contains(f.Totals, line) {
			return fmt.Errorf("its totals lack %q\nThey start with %q", line, f.Totals[:min(len(f.Totals), 6)])
		}
	}
	if len(f.Totals) != len(totals) {
		return fmt.Errorf("it has %d lines of totals, not %d", len(f.Totals), len(totals))
	}
	return nil
}
