//go:build linux

package main

import (
	"fmt"
	"log"

	"github.com/dustin/go-humanize"

	"github.com/weir/weir/bench/scratch"
	"github.com/weir/weir/internal/workload"
)

// measureTopics has one worker land a backlog in 1,000 partitions, and then follow them.
func measureTopics() {
	topics := manyTopics()
	topics.send(workload.Benchmark(*backlog))
	printHeader("Format", "Ledger", "Sink", "Lanes", "Files", "Peak MB", "Descriptors")
	for _, c := range []struct {
		ledger        *scratch.Kind
		store, format string
		lanes         int
	}{
		{scratch.SQLite, local, "jsonl", 2},
		{scratch.SQLite, local, "parquet", 2},
		{scratch.MySQL, onHDFS, "jsonl", 2},
		{scratch.Postgres, onHDFS, "parquet", 2},
		{scratch.Postgres, local, "parquet", 11}, // as many as the default memory allows
	} {
		j := newJob(topics, settings{ledger: c.ledger, store: c.store, format: c.format, commit: "every: 4s"})
		w := j.follow(fmt.Sprint("GOMAXPROCS=", c.lanes))
		descriptors := w.watchDescriptors()
		w.awaitLanded(topics.sent)
		topics.sendRecent(10)
		w.awaitLanded(topics.sent)
		peak := w.peakMegabytes()
		w.stop()
		if landed := j.ask("SELECT landed FROM weir_jobs"); landed != topics.sent {
			log.Fatalf("%d of %d records landed", landed, topics.sent)
		}
		j.weir("audit")
		files, _ := j.contents()
		printRow("`"+c.format+"`", c.ledger.Name, c.store, fmt.Sprint(c.lanes), humanize.Comma(files), fmt.Sprint(peak), fmt.Sprint(<-descriptors))
		j.drop()
	}
}
