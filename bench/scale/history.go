//go:build linux

package main

import (
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/weir/weir/bench/figures"
	"github.com/weir/weir/internal/workload"
)

const (
	// The rounds' commits fill the sink's marker and empty it into a volume, since a commit's cost depends on that.
	historyRounds   = 7
	commitsPerRound = 25

	firstCommits = 2 // land before the timed ones, and bring the sink's copy of the history up to date
)

// aged is a job with a long history, and the times that it has shown.
type aged struct {
	*job
	commits, next         int64 // next is an offset
	start, status, commit []time.Duration
}

// measureHistory times the two histories in turns, so that they meet the same noise.
func measureHistory() {
	most := 10 * *fewCommits
	topic, records := newFeed(1, 1), most+firstCommits+historyRounds*commitsPerRound
	stream := workload.Stream{Start: time.Now().Add(-time.Duration(records) * commitGap), Span: time.Duration(records) * commitGap, Count: records}
	topic.send(stream)
	var jobs []*aged
	var making sync.WaitGroup
	for _, kind := range ledgers {
		for _, commits := range []int64{*fewCommits, most} {
			a := &aged{job: newJob(topic, settings{ledger: kind, format: "parquet", commit: "bytes: 1"}), commits: commits} // a commit for each record
			jobs = append(jobs, a)
			making.Go(func() {
				a.weir("run", "--to", "1")
				a.next = a.age(commits, stream)
				a.land(firstCommits)
			})
		}
	}
	making.Wait()
	for range historyRounds {
		for _, a := range jobs {
			idle := a.land(0)
			a.start, a.status = append(a.start, idle), append(a.status, a.weir("status"))
			a.commit = append(a.commit, (a.land(commitsPerRound)-idle)/commitsPerRound)
		}
	}
	printHeader("Ledger", "Commits", "A commit, ms", "Start to exit, ms", "`weir status`, ms", "Ledger MB")
	for _, a := range jobs {
		if batches := a.ask("SELECT COUNT(*) FROM weir_commits WHERE kind = 'batch'"); batches != a.next {
			log.Fatalf("%d records landed in %d commits", a.next, batches)
		}
		printRow(a.Kind.Name, humanize.Comma(a.commits), millis(a.commit), millis(a.start), millis(a.status), fmt.Sprintf("%.1f", float64(a.ledgerBytes())/(1<<20)))
		a.drop()
	}
}

func (a *aged) land(records int64) time.Duration {
	a.next += records
	return a.weir("run", "--to", fmt.Sprint(a.next))
}

func millis(times []time.Duration) string {
	return fmt.Sprintf("%.1f", figures.Median(times).Seconds()*1000)
}
