//go:build linux

package main

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	sendGap = 50 * time.Millisecond
	reserve = 30_000 // these go one at a time until the faults end, which on a slow machine may be late

	eventSpan  = 24 * time.Hour // the events' times run through one day, and a little out of order
	badOneIn   = 2000
	lateOneIn  = 50_000
	noteBytes  = 24
	bulkyBytes = 300 << 10 // more than a worker keeps in memory before it uses its spool disk
)

var (
	firstEvent = time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)
	cities     = []string{`"Lagos"`, `"São Paulo"`, `"北京"`, `"\"Old\" Delhi"`, `"Z\u00fcrich"`, `null`}
	badEvents  = []string{`{"id":%d,"time":17408`, `{"id":%d,"time":"soon"}`, `{"id":%d,"city":"Lagos"}`, `{"id":%d,"time":1740830400000,"amount":"much"}`}
)

// producer sends events with the ids from 0 up. It is idempotent, and retries for ever.
type producer struct {
	records      int
	acknowledged atomic.Int64
	horizon      atomic.Int64 // a time.Duration: see spreadOver
	bulky        atomic.Int64 // how many of the next records are to be large
	random       *rand.Rand
}

func startProducer(ctx context.Context, o options, fail func(error)) (*producer, error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(os.Getenv("WEIR_TEST_KAFKA")), kgo.DefaultProduceTopic(o.topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.UnknownTopicRetries(-1), kgo.MetadataMinAge(time.Second),
		kgo.RetryBackoffFn(func(int) time.Duration { return pollGap }), kgo.ProducerLinger(sendGap), kgo.MaxBufferedRecords(200_000))
	if err != nil {
		return nil, err
	}
	if _, err := kadm.NewClient(client).CreateTopic(ctx, partitions, 1, nil, o.topic); err != nil {
		return nil, err
	}
	p := &producer{records: o.records, random: rand.New(rand.NewPCG(o.seed, 1))}
	p.spreadOver(time.Hour)
	go p.send(ctx, client, fail)
	return p, nil
}

// spreadOver sets the rate to that which would send what is left in this time. The rate
// falls as less is left, so that the records outlast the faults, however long those take.
// At 0 it sends all that is left.
func (p *producer) spreadOver(d time.Duration) { p.horizon.Store(int64(d)) }

// sendBulky makes each partition's next record a large one.
func (p *producer) sendBulky() { p.bulky.Store(partitions) }

func (p *producer) send(ctx context.Context, client *kgo.Client, fail func(error)) {
	acknowledge := func(_ *kgo.Record, err error) {
		if err != nil {
			fail(fmt.Errorf("producing: %w", err))
			return
		}
		p.acknowledged.Add(1)
	}
	ticks := time.Tick(sendGap)
	for id := 0; id < p.records && ctx.Err() == nil; <-ticks {
		count := p.records - id
		if horizon := int(p.horizon.Load() / int64(sendGap)); horizon > 0 {
			count = max(1, (count-reserve)/horizon)
		}
		for range count {
			client.Produce(ctx, &kgo.Record{Partition: int32(id % partitions), Value: p.event(id)}, acknowledge)
			id++
		}
	}
}

func (p *producer) event(id int) []byte {
	if p.random.IntN(badOneIn) == 0 {
		return fmt.Appendf(nil, badEvents[p.random.IntN(len(badEvents))], id)
	}
	behind := time.Minute
	if p.random.IntN(lateOneIn) == 0 {
		behind = 3 * time.Hour
	}
	at := firstEvent.Add(eventSpan/time.Duration(p.records)*time.Duration(id) - time.Duration(p.random.Int64N(int64(behind))))
	size := noteBytes
	if p.bulky.Load() > 0 {
		p.bulky.Add(-1)
		size = bulkyBytes
	}
	note := make([]byte, 0, size)
	for len(note) < size {
		note = binary.LittleEndian.AppendUint64(note, p.random.Uint64())
	}
	return fmt.Appendf(nil, `{"id":%d,"time":%d,"city":%s,"amount":%d.%02d,"paid":%t,"note":"%s"}`, id, at.UnixMilli(),
		cities[p.random.IntN(len(cities))], p.random.IntN(10_000), p.random.IntN(100), p.random.IntN(2) == 0, base64.StdEncoding.EncodeToString(note))
}
