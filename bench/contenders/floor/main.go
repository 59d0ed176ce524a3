// Floor reads a topic as Weir does, with its checksums and decompression, and throws the records away.
package main

import (
	"context"
	"flag"
	"log"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weir/weir/bench/must"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
	"github.com/weir/weir/internal/source/kafka" //nolint:depguard // it is what this program measures
)

const patience = time.Minute

func main() {
	log.SetFlags(0)
	brokers := flag.String("brokers", "", "a broker's `host:port`")
	topic := flag.String("topic", "", "what to read")
	want := flag.Int64("records", 0, "how many it holds; any other count is a failure")
	flag.Parse()
	src := job.Source{Brokers: []string{*brokers}, Topics: []string{*topic}}
	lister := must.Get(kafka.Open(src, source.Limits{}))
	bounds := must.Get(lister.Bounds(context.Background()))
	lister.Close()

	shares := make([][]record.Partition, min(runtime.GOMAXPROCS(0), len(bounds)))
	for i, p := range slices.SortedFunc(maps.Keys(bounds), record.Partition.Compare) {
		shares[i%len(shares)] = append(shares[i%len(shares)], p)
	}
	var lanes sync.WaitGroup
	var read atomic.Int64
	for _, share := range shares {
		lanes.Go(func() { read.Add(drain(src, share, bounds)) })
	}
	if lanes.Wait(); read.Load() != *want {
		log.Fatalf("read %d records of %d", read.Load(), *want)
	}
}

// drain reads the partitions to their ends, and returns the number of records.
func drain(src job.Source, partitions []record.Partition, bounds map[record.Partition]source.Bounds) (records int64) {
	supplier := must.Get(kafka.Open(src, source.Limits{}))
	supplier.Assign(partitions)
	var offsetsLeft int64
	for _, p := range partitions {
		b := bounds[p]
		supplier.Seek(p, source.Position{Identity: b.Identity, Offset: b.Earliest}, b.Latest)
		offsetsLeft += b.Latest - b.Earliest
	}
	for offsetsLeft > 0 {
		run := must.Get(supplier.Poll(context.Background(), patience))
		if run == nil {
			log.Fatalf("nothing came for %v, with %d offsets left", patience, offsetsLeft)
		}
		records += int64(len(run.Records))
		offsetsLeft -= run.Span.Next - run.Span.First
	}
	supplier.Close()
	return records
}
