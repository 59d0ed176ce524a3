//go:build linux

package main

import (
	"fmt"
	"log"

	"github.com/dustin/go-humanize"

	"github.com/weir/weir/bench/scratch"
	"github.com/weir/weir/internal/workload"
)

// measureTopics lands a backlog in 1,000 partitions, and then follows them.
func measureTopics() {
	topics := manyTopics()
	topics.send(workload.Benchmark(*backlog))
	printHeader("Format", "Ledger", "Sink", "Lanes", "Files", "Backlog, peak MB", "Following, peak MB", "Descriptors")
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
		j := newJob(topics, settings{ledger: c.ledger, store: c.store, format: c.format})
		j.environment = []string{fmt.Sprint("GOMAXPROCS=", c.lanes)}
		caughtUp := catchUp(j)
		followed := follow(j, topics)
		if landed := j.ask("SELECT landed FROM weir_jobs"); landed != topics.sent {
			log.Fatalf("%d of %d records landed", landed, topics.sent)
		}
		j.weir("audit")
		files, _ := j.contents()
		printRow("`"+c.format+"`", c.ledger.Name, c.store, fmt.Sprint(c.lanes), humanize.Comma(files),
			fmt.Sprint(caughtUp.megabytes), fmt.Sprint(followed.megabytes), fmt.Sprint(max(caughtUp.descriptors, followed.descriptors)))
		j.drop()
	}
}

func catchUp(j *job) usage {
	w := j.start("--to", "latest")
	used := w.watch()
	w.awaitExit()
	return <-used
}

func follow(j *job, topics *feed) usage {
	j.setCommit("every: 1s")
	w, before := j.start(), topics.sent
	used := w.watch()
	for range 2 {
		topics.sendRecent(25)
		w.awaitLanded(topics.sent - before)
	}
	w.stop()
	return <-used
}
