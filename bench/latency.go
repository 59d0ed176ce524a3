package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weir/weir/bench/figures"
	"github.com/weir/weir/internal/workload"
)

const (
	liveRate       = 10_000 // records a second
	livePartitions = 4
	commitEvery    = time.Second
	lookEvery      = 10 * time.Millisecond
	settling       = 2 * commitEvery // from the last file until the job counts as idle
)

// measureLatency feeds a running job at a steady pace, then leaves it idle, and returns a table.
func (b *bench) measureLatency(ctx context.Context) (string, error) {
	if _, err := b.install(ctx, subject); err != nil {
		return "", err
	}
	log.Printf("measuring %s", live)
	ctx, cancel := context.WithTimeout(ctx, patience+2*b.watch)
	defer cancel()
	dir, err := os.MkdirTemp("", "weir-bench-"+live)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	topic := filepath.Base(dir)
	client, err := kgo.NewClient(kgo.SeedBrokers(addressOf("kafka")), kgo.DefaultProduceTopic(topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(100*time.Millisecond))
	if err != nil {
		return "", err
	}
	defer client.Close()
	admin := kadm.NewClient(client)
	if _, err := admin.CreateTopic(ctx, livePartitions, 1, nil, topic); err != nil {
		return "", err
	}
	job, err := startJob(ctx, dir, topic)
	var table string
	if err == nil {
		table, err = b.watchJob(job, client)
		err = errors.Join(err, job.stop())
	}
	_, deleteErr := admin.DeleteTopic(context.WithoutCancel(ctx), topic)
	return table, errors.Join(err, deleteErr)
}

func (b *bench) watchJob(job *liveJob, client *kgo.Client) (string, error) {
	count := int64(b.watch.Seconds() * liveRate)
	stream := workload.Stream{Seed: 1, Start: time.Now(), Span: b.watch, Count: livePartitions + count}
	f := feed{client: client, stream: stream, folder: job.folder, read: map[string]bool{},
		sent: make([]time.Time, stream.Count), seen: make([]time.Time, stream.Count)}
	// A first record in each partition shows that the job is up. Those are not counted.
	if err := f.pass(job.running, 0, livePartitions); err != nil {
		return "", err
	}
	if err := f.pass(job.running, livePartitions, stream.Count); err != nil {
		return "", err
	}
	var delays []time.Duration
	for id := int64(livePartitions); id < stream.Count; id++ {
		delays = append(delays, f.seen[id].Sub(f.sent[id]))
	}
	slices.Sort(delays)
	idle, err := job.idleShare(b.watch)
	seconds := func(share float64) string { return decimals(2)(percentile(delays, share).Seconds()) }
	return fmt.Sprintf("\nFrom handing a record to the producer until its file is in place, at %s records a second for %v, "+
		"with `commit.every: %v`. Then the same job idles for as long.\n", whole(liveRate), b.watch, commitEvery) +
		figures.Header("Records", "p50 s", "p99 s", "Longest s", "Idle share of a core") +
		figures.Row(whole(float64(count)), seconds(0.5), seconds(0.99), seconds(1), decimals(2)(100*idle)+"%"), err
}

// percentile returns the least of the sorted delays that a share of them do not exceed.
func percentile(sorted []time.Duration, share float64) time.Duration {
	return sorted[int(math.Ceil(share*float64(len(sorted))))-1]
}

// feed notes, by id, when records are sent and when they are first seen in a folder.
type feed struct {
	client     *kgo.Client
	stream     workload.Stream
	folder     string
	sent, seen []time.Time
	read       map[string]bool
	landed     int64
}

// pass sends the ids from first up to next, and returns once all have landed.
func (f *feed) pass(ctx context.Context, first, next int64) error {
	ticker, start, promise := time.NewTicker(lookEvery), time.Now(), kgo.AbortingFirstErrPromise(f.client)
	defer ticker.Stop()
	for id := first; f.landed < next; <-ticker.C {
		if ctx.Err() != nil {
			return fmt.Errorf("%d of %d records landed: %w", f.landed, next, context.Cause(ctx))
		}
		for due := min(next, first+int64(time.Since(start).Seconds()*liveRate)); id < due; id++ {
			f.sent[id] = time.Now()
			f.client.Produce(ctx, &kgo.Record{Partition: int32(id % livePartitions), Value: f.stream.Append(nil, id)}, promise.Promise())
		}
		if err := f.look(); err != nil {
			return err
		}
	}
	return promise.Err()
}

func (f *feed) look() error {
	files, err := filepath.Glob(filepath.Join(f.folder, "[^._]*", "dt=*", "hour=*", "[^._]*.parquet"))
	if err != nil {
		return err
	}
	now := time.Now()
	for _, file := range files {
		if f.read[file] {
			continue
		}
		f.read[file] = true
		rows, err := parquet.ReadFile[struct {
			ID int64 `parquet:"id,optional"`
		}](file)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if row.ID < 0 || row.ID >= f.stream.Count || f.sent[row.ID].IsZero() || !f.seen[row.ID].IsZero() {
				return fmt.Errorf("record %d landed twice, or was never sent", row.ID)
			}
			f.seen[row.ID] = now
			f.landed++
		}
	}
	return nil
}
