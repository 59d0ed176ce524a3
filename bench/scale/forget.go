//go:build linux

package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/weir/weir/bench/must"
	"github.com/weir/weir/bench/scratch"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/workload"
)

const (
	forgetRounds    = 8
	roundLength     = 10 * 24 * time.Hour
	recordsPerRound = 2400
)

// measureForget lands ten days at a time, and each time forgets all but the last ten.
func measureForget() {
	topic, stream := newFeed(1, 1), workload.Benchmark(forgetRounds*recordsPerRound)
	stream.Span = forgetRounds * roundLength
	topic.send(stream)
	printHeader("Ledger", "Days landed", "Files landed", "Ledger rows", "Ledger KB", "`_weir/` KB")
	for _, kind := range ledgers {
		j := newJob(topic, settings{ledger: kind, format: "jsonl", commit: "bytes: 32KB"})
		for round := 1; round <= forgetRounds; round++ {
			j.weir("run", "--to", fmt.Sprint(round*recordsPerRound))
			j.weir("forget", "--execute", "--before", stream.Start.Add(time.Duration(round-1)*roundLength).Format(time.RFC3339))
			if kind == scratch.Postgres {
				must.Get(j.DB.Exec("VACUUM")) // the server would, between one day's forget and the next
			}
			if round == forgetRounds/2 || round == forgetRounds {
				j.weir("audit")
				files, ownBytes := j.contents()
				printRow(kind.Name, fmt.Sprint(10*round), humanize.Comma(files), humanize.Comma(j.ledgerRows()), humanize.Comma(j.ledgerBytes()>>10), humanize.Comma(ownBytes>>10))
			}
		}
		j.drop()
	}
}

func (j *job) ledgerRows() (rows int64) {
	for _, table := range ledger.Tables {
		rows += j.ask("SELECT COUNT(*) FROM " + table)
	}
	return rows
}

// ledgerBytes is what the tables and their indexes take. It includes room that deleted rows have left.
func (j *job) ledgerBytes() int64 {
	switch j.Kind {
	case scratch.MySQL:
		must.Get(j.DB.Exec("ANALYZE TABLE " + strings.Join(ledger.Tables, ", "))) // or the sizes may be a day old
		return j.ask("SELECT SUM(data_length + index_length) FROM information_schema.tables WHERE table_schema = DATABASE()")
	case scratch.Postgres:
		return j.ask("SELECT SUM(pg_total_relation_size(relid)) FROM pg_stat_user_tables")
	default:
		return j.ask("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
	}
}
