//go:build linux

package main

import (
	"context"
	"database/sql"
	"slices"
	"sync"
	"time"
)

// progress follows the ledger's offsets, by a connection that no proxy spoils.
type progress struct {
	mu      sync.Mutex
	next    [partitions]int64
	moved   [partitions]time.Time
	longest time.Duration
}

func watchProgress(ctx context.Context, db *sql.DB, database string) *progress {
	p := new(progress)
	go func() {
		for ; ctx.Err() == nil; sleep(ctx, pollGap) {
			_ = p.look(ctx, db, database) // while MySQL is down nothing moves
		}
	}()
	return p
}

func (p *progress) look(ctx context.Context, db *sql.DB, database string) error {
	rows, err := db.QueryContext(ctx, "SELECT partition_number, MAX(next_offset) FROM "+database+".weir_cursors GROUP BY 1")
	if err != nil {
		return err
	}
	defer rows.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	for rows.Next() {
		var partition, next int64
		if err := rows.Scan(&partition, &next); err != nil {
			return err
		}
		if next > p.next[partition] {
			if p.next[partition] > 0 {
				p.longest = max(p.longest, time.Since(p.moved[partition]))
			}
			p.next[partition], p.moved[partition] = next, time.Now()
		}
	}
	return rows.Err()
}

// awaitLanding returns once every partition's offset has moved since the call.
func (p *progress) awaitLanding(ctx context.Context) error {
	start := time.Now()
	return await(ctx, "every partition to be landed", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return !slices.ContainsFunc(p.moved[:], start.After)
	})
}

func (p *progress) total() (sum int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, next := range p.next {
		sum += next
	}
	return sum
}

// longestStall is the longest time between two moves of one partition's offset.
func (p *progress) longestStall() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.longest
}
