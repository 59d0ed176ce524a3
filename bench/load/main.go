// Load fills a new Kafka topic with COUNT records in the FORM events, nested or avro.
// It leaves alone a topic that already has that many, in as many partitions.
//
//	load [-partitions N] BROKER TOPIC FORM COUNT
package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weir/weir/internal/workload"
)

const batchBytes = 256 << 10

// form appends the value of one of a stream's records.
type form func(s workload.Stream, dst []byte, id int64) []byte

var forms = map[string]form{
	"events": workload.Stream.Append,
	"nested": func(s workload.Stream, dst []byte, id int64) []byte { return s.Order(id).Append(dst) },
	"avro":   func(s workload.Stream, dst []byte, id int64) []byte { return s.Event(id).AppendAvro(dst) },
}

type topic struct {
	name              string
	form              form
	partitions, count int64
}

func main() {
	log.SetFlags(0)
	partitions := flag.Int64("partitions", 4, "how many the topic has")
	flag.Parse()
	if flag.NArg() != 4 {
		log.Fatal("usage: load [-partitions N] BROKER TOPIC events|nested|avro COUNT")
	}
	form, known := forms[flag.Arg(2)]
	count, err := strconv.ParseInt(flag.Arg(3), 10, 64)
	if !known || err != nil || *partitions < 1 {
		log.Fatalf("load: cannot make %s records of %s in %d partitions", flag.Arg(3), flag.Arg(2), *partitions)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = topic{flag.Arg(1), form, *partitions, count}.load(ctx, flag.Arg(0))
	if stop(); err != nil {
		log.Fatalf("load: %s: %v", flag.Arg(1), err)
	}
}

func (t topic) load(ctx context.Context, broker string) error {
	client, err := kgo.NewClient(
		kgo.SeedBrokers(broker),
		kgo.DefaultProduceTopic(t.name),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.WithCompressor(javaLZ4{}),
		kgo.ProducerBatchMaxBytes(batchBytes),
		kgo.ProducerLinger(100*time.Millisecond),
		kgo.MaxBufferedRecords(100_000),
		kgo.MetadataMinAge(100*time.Millisecond), // a new topic's leaders take a moment
		kgo.RecordDeliveryTimeout(2*time.Minute),
	)
	if err != nil {
		return err
	}
	defer client.Close()
	admin := kadm.NewClient(client)
	switch _, err := admin.CreateTopic(ctx, int32(t.partitions), 1, nil, t.name); {
	case errors.Is(err, kerr.TopicAlreadyExists):
		return t.checkLoaded(ctx, admin)
	case err != nil:
		return err
	}
	if err := t.fill(ctx, client); err != nil {
		// Half a topic would stop the next run.
		_, deleteErr := admin.DeleteTopic(context.WithoutCancel(ctx), t.name)
		return errors.Join(err, deleteErr)
	}
	return nil
}

func (t topic) fill(ctx context.Context, client *kgo.Client) error {
	stream, sent := workload.Benchmark(t.count), kgo.AbortingFirstErrPromise(client)
	var value []byte
	for id := int64(0); id < t.count && ctx.Err() == nil; id++ {
		value = t.form(stream, value[:0], id)
		client.Produce(ctx, &kgo.Record{Partition: int32(id % t.partitions), Value: bytes.Clone(value)}, sent.Promise())
	}
	return cmp.Or(sent.Err(), ctx.Err())
}

func (t topic) checkLoaded(ctx context.Context, admin *kadm.Client) error {
	ends, err := admin.ListEndOffsets(ctx, t.name)
	if err := errors.Join(err, ends.Error()); err != nil {
		return err
	}
	var count int64
	ends.Each(func(end kadm.ListedOffset) { count += end.Offset })
	if partitions := int64(len(ends[t.name])); count != t.count || partitions != t.partitions {
		return fmt.Errorf("it exists, with %d records in %d partitions: delete it", count, partitions)
	}
	return nil
}
