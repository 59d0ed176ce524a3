// Bench measures Weir and its peers. Start it through bench/run, which builds it and starts the services.
//
// Loading and checking are other processes, since a child's peak memory starts from its parent's.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/weir/weir/bench/must"
)

func main() {
	log.SetFlags(log.Ltime)
	o, err := parseOptions(os.Args[1:])
	if err != nil {
		os.Exit(2)
	}
	if o.listServices {
		fmt.Println(strings.Join(o.missingServices(), " "))
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	b, found := newBench(o), must.Get(readJournal(o.journal))
	failed := b.measureAll(ctx, found)
	fmt.Print("# Benchmark\n\n", describeMachine())
	if len(o.schedule()) > 0 {
		fmt.Print(report{o, found})
	}
	if o.wantsLatency() && ctx.Err() == nil {
		text, err := b.measureLatency(ctx)
		if err != nil {
			text, failed = fmt.Sprintf("\n**Failed:** %v\n", err), failed+1
		}
		fmt.Print("\n## Latency\n", text)
	}
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case interrupted:
		log.Fatal("interrupted: the report has only the runs that had ended")
	case failed > 0:
		log.Fatalf("%d of the runs failed", failed)
	}
}

// measureAll adds the runs that found lacks, and returns how many of them failed.
func (b *bench) measureAll(ctx context.Context, found results) (failed int) {
	schedule, due := b.schedule(), map[key]int{}
	for i, t := range schedule {
		if due[t.key()]++; due[t.key()] <= len(found[t.key()]) {
			continue
		}
		r := b.measure(ctx, t)
		if ctx.Err() != nil {
			break
		}
		log.Printf("%d/%d %v", i+1, len(schedule), r)
		must.Do(addToJournal(b.journal, r))
		if found.add(r); r.Failure != "" {
			failed++
		}
	}
	return failed
}
