//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"time"
)

const pollGap = 200 * time.Millisecond

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func await(ctx context.Context, what string, happened func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for ctx.Err() == nil {
		if happened() {
			return nil
		}
		sleep(ctx, pollGap)
	}
	return fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
}

// watchLogs returns a function that reports whether any of the files has gained the text since.
func watchLogs(text string, paths ...string) func() bool {
	sizes := map[string]int64{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			sizes[path] = info.Size()
		}
	}
	return func() bool {
		for _, path := range paths {
			if bytes.Contains(readFrom(path, sizes[path]), []byte(text)) {
				return true
			}
		}
		return false
	}
}

// readFrom returns nothing for a file that is yet to be made.
func readFrom(path string, offset int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	rest, _ := io.ReadAll(io.NewSectionReader(file, offset, math.MaxInt64))
	return rest
}
