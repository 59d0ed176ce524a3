//go:build linux

// Scale measures what Weir costs as a job grows. Start it through bench/scale/run, which starts the services and puts weir on PATH.
package main

import (
	"flag"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/bench/figures"
	"github.com/weir/weir/bench/scratch"
)

var (
	listServices = flag.Bool("services", false, "only print the services that the parts need")
	backlog      = flag.Int64("backlog", 2e6, "records that wait in the 200 topics")
	fewCommits   = flag.Int64("commits", 10_000, "the shorter history; the longer has ten times as many")
)

type part struct {
	measure func()
	onHDFS  bool
}

var (
	parts   = map[string]part{"topics": {measureTopics, true}, "history": {measureHistory, false}, "forget": {measureForget, false}, "restart": {measureRestart, true}, "jobs": {measureJobs, false}}
	all     = []string{"topics", "history", "forget", "restart", "jobs"}
	ledgers = []*scratch.Kind{scratch.SQLite, scratch.MySQL, scratch.Postgres}
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	names, services := flag.Args(), "kafka mysql postgres"
	if len(names) == 0 {
		names = all
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(all, name) }); i >= 0 {
		log.Fatalf("%s is none of the parts: %s", names[i], strings.Join(all, ", "))
	}
	if slices.ContainsFunc(names, func(name string) bool { return parts[name].onHDFS }) {
		services += " hdfs"
	}
	if *listServices {
		fmt.Println(services)
		return
	}
	for _, name := range names {
		start := time.Now()
		parts[name].measure()
		log.Printf("(%s took %s)", name, time.Since(start).Round(time.Second))
	}
}

func printHeader(names ...string) { fmt.Print(figures.Header(names...)) }

func printRow(cells ...string) { fmt.Print(figures.Row(cells...)) }
