//go:build linux

package main

import (
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/weir/weir/bench/figures"
	"github.com/weir/weir/bench/scratch"
)

const (
	restarts       = 3
	restartBacklog = 50_000 // records that arrive before each kill
)

func measureRestart() {
	printHeader("Partitions", "Ledger", "Sink", "Alone, seconds", "Slowest", "With `source.group`", "Slowest")
	for _, topics := range []*feed{newFeed(1, 4), manyTopics()} {
		topics.sendRecent(1) // every partition has its leader after this
		for _, s := range []settings{{ledger: scratch.SQLite, store: local}, {ledger: scratch.MySQL, store: onHDFS}} {
			cells := []string{humanize.Comma(topics.partitions), s.ledger.Name, s.store}
			for _, grouped := range []bool{false, true} {
				times := timeRestarts(topics, s, grouped)
				cells = append(cells, fmt.Sprintf("%.2f", figures.Median(times).Seconds()), fmt.Sprintf("%.2f", slices.Max(times).Seconds()))
			}
			printRow(cells...)
		}
	}
}

// timeRestarts returns how long each new process took to publish a commit.
func timeRestarts(topics *feed, s settings, grouped bool) (times []time.Duration) {
	ready := "reading"
	if s.format, s.source = "parquet", ", start: latest"; grouped {
		s.source += fmt.Sprint(", group: scale-", time.Now().UnixNano())
		ready = "the group has shared out the partitions"
	}
	j := newJob(topics, s)
	w := j.start()
	w.awaitMessage(ready)
	for range restarts {
		topics.sendRecent(restartBacklog / topics.partitions)
		w.kill()
		before, _ := j.contents()
		w = j.start()
		commit := w.await(func(line logLine) bool { return line.Landed > 0 })
		times = append(times, commit.Time.Sub(w.started))
		if after, _ := j.contents(); after <= before {
			log.Fatalf("no new file is visible in %s", j.root)
		}
	}
	w.kill()
	j.drop()
	return times
}
