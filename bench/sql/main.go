// Sql measures Weir's use of databases. Start it through bench/sql/run, which starts the services and puts load and weir on PATH.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/weir/weir/bench/figures"
	"github.com/weir/weir/bench/must"
)

var (
	parts   = flag.String("parts", "append,aggregate,dedupe", "what to measure")
	names   = flag.String("databases", "mysql,postgres,sqlite", "where to measure it")
	rows    = flag.Int64("rows", 1e6, "records that are appended, and the smaller number of dedupe keys")
	many    = flag.Int64("many", 10e6, "records that are aggregated, and the larger number of dedupe keys")
	keys    = flag.String("keys", "id,uuid", "the dedupe keys to try: id rises, and uuid is random")
	repeats = flag.Int("repeats", 3, "runs of each append and aggregate")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	measures := map[string]func(database){"append": measureAppends, "aggregate": measureAggregate, "dedupe": measureDedupe}
	for part := range strings.SplitSeq(*parts, ",") {
		for name := range strings.SplitSeq(*names, ",") {
			d, known := databases[name]
			if !known || measures[part] == nil {
				log.Fatalf("cannot measure %s on %s", part, name)
			}
			measures[part](d)
		}
	}
}

func rate(records int64, took time.Duration) string {
	return humanize.Comma(int64(float64(records)/took.Seconds()/1000) * 1000)
}

func measureAppends(d database) {
	for _, setting := range d.settings {
		measureAppend(d, setting)
	}
}

// measureAppend has the database load the same rows, from a file, into the table that Weir made.
func measureAppend(d database, setting string) {
	file := writeRows(*rows)
	defer os.Remove(file)
	var ours, theirs []time.Duration
	for range *repeats {
		s := d.scratch()
		if setting != "" {
			must.Get(s.DB.Exec(setting))
		}
		ours = append(ours, land(s, *rows, "sink: {url: '"+s.URL.String()+"', table: events}").wall)
		sums := s.ask("SELECT COUNT(*), SUM(id), SUM(LENGTH(url)), MAX(" + d.quoted("createTime") + ") FROM events")
		must.Get(s.DB.Exec("TRUNCATE TABLE events"))
		start := time.Now()
		d.bulkLoad(s, file)
		theirs = append(theirs, time.Since(start))
		s.require("SELECT COUNT(*), SUM(id), SUM(LENGTH(url)), MAX("+d.quoted("createTime")+") FROM events", sums)
		must.Do(s.Drop())
	}
	fmt.Printf("append, %s: Weir %s rows a second, its own bulk load %s: ratio %.2f\n",
		strings.TrimSpace(d.Name+" "+strings.TrimPrefix(setting, "SET GLOBAL ")), rate(*rows, figures.Median(ours)), rate(*rows, figures.Median(theirs)), figures.Median(theirs).Seconds()/figures.Median(ours).Seconds())
}

const toParquet = "sink: {url: data, format: parquet}\nledger: '%s'\n"

func measureAggregate(d database) {
	const aggregate = `derive: {shard: userId %% 1000}
aggregate: {window: all, by: [shard], measures: {n: count(), spent: sum(price), mean: avg(bytes), latest: max(createTime)}}
sink: {url: '%s', table: shards}`
	var ours, parquet []time.Duration
	for range *repeats {
		s := d.scratch()
		ours = append(ours, land(s, *many, fmt.Sprintf(aggregate, s.URL)).cpu)
		s.require("SELECT COUNT(*), SUM(n) FROM shards", fmt.Sprint(1000, *many))
		parquet = append(parquet, land(s, *many, "name: parquet\n"+fmt.Sprintf(toParquet, s.URL)).cpu)
		must.Do(s.Drop())
	}
	fmt.Printf("aggregate of 1,000 groups, %s: %d ns of CPU a record, Parquet %d: ratio %.2f\n",
		d.Name, figures.Median(ours).Nanoseconds() / *many, figures.Median(parquet).Nanoseconds() / *many, figures.Median(ours).Seconds()/figures.Median(parquet).Seconds())
}

func measureDedupe(d database) {
	for key := range strings.SplitSeq(*keys, ",") {
		for _, n := range []int64{*rows, *many} {
			s := d.scratch()
			took := land(s, n, fmt.Sprintf(toParquet+"dedupe: {key: [%s], within: 24h}", s.URL, key))
			s.require("SELECT COUNT(*) FROM weir_state", fmt.Sprint(n))
			fmt.Printf("dedupe by %s into Parquet, %s: %s records a second over %s keys, in %d MB\n", key, d.Name, rate(n, took.wall), humanize.Comma(n), took.peak/1e6)
			must.Do(s.Drop())
		}
	}
}
