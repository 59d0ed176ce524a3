//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weir/weir/bench/must"
	"github.com/weir/weir/internal/workload"
)

var producer = sync.OnceValue(func() *kgo.Client {
	return must.Get(kgo.NewClient(
		kgo.SeedBrokers(os.Getenv("WEIR_TEST_KAFKA")),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.Lz4Compression()),
		kgo.ProducerLinger(100*time.Millisecond),
		kgo.MaxBufferedRecords(200_000),
		kgo.MetadataMinAge(100*time.Millisecond), // a new topic's leaders take a moment
		kgo.UnknownTopicRetries(-1),
		kgo.RecordDeliveryTimeout(5*time.Minute),
	))
})

// feed is some topics, over whose partitions events are dealt in turn.
type feed struct {
	pattern    string
	topics     []string
	partitions int64 // in all
	sent       int64
}

// manyTopics is shared, since a broker takes long over a thousand partitions.
var manyTopics = sync.OnceValue(func() *feed { return newFeed(200, 5) })

func newFeed(topics int, partitionsEach int32) *feed {
	prefix := fmt.Sprint("scale-", time.Now().UnixNano(), "-")
	f := &feed{pattern: prefix + ".*", partitions: int64(topics) * int64(partitionsEach)}
	for i := range topics {
		f.topics = append(f.topics, fmt.Sprint(prefix, i))
	}
	admin := kadm.NewClient(producer())
	admin.SetTimeoutMillis(120_000)
	must.Do(must.Get(admin.CreateTopics(context.Background(), partitionsEach, 1, nil, f.topics...)).Error())
	return f
}

// send returns once the broker has all of a stream's events.
func (f *feed) send(stream workload.Stream) {
	ctx, topics := context.Background(), int64(len(f.topics))
	sent := kgo.AbortingFirstErrPromise(producer())
	for id := range stream.Count {
		place := id % f.partitions
		producer().Produce(ctx, &kgo.Record{Topic: f.topics[place%topics], Partition: int32(place / topics), Value: stream.Append(make([]byte, 0, 320), id)}, sent.Promise())
	}
	must.Do(sent.Err())
	f.sent += stream.Count
}

// sendRecent gives each partition so many events of the last minute.
func (f *feed) sendRecent(each int64) {
	f.send(workload.Stream{Seed: uint64(f.sent), Start: time.Now().Add(-time.Minute), Span: time.Minute, Count: each * f.partitions})
}
