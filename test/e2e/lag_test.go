package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/test/kafkatest"
)

type delay struct {
	Lag  *float64 `json:"lag_seconds"`
	Left *float64 `json:"retention_seconds"`
}

type delayReport struct {
	delay
	Partitions []delay
	from, to   time.Time // it was made between these
}

func (r *rig) delays() delayReport {
	r.Helper()
	from := time.Now()
	report := reportOf[delayReport](r.weir(0, "status", "JOB", "--json"))
	report.from, report.to = from, time.Now()
	return report
}

// requireDelay wants no time left for a retention of 0.
func (r *rig) requireDelay(report delayReport, got delay, oldest time.Time, retention time.Duration) {
	r.Helper()
	least, most := report.from.Sub(oldest).Seconds()-0.002, report.to.Sub(oldest).Seconds()+0.002
	equal(r, "whether the lag is known", got.Lag != nil, true)
	if *got.Lag < least || *got.Lag > most {
		r.Fatalf("the lag is %f s, and not between %f and %f", *got.Lag, least, most)
	}
	if equal(r, "whether time is left", got.Left != nil, retention > 0); retention > 0 {
		equal(r, "lag and time left together", fmt.Sprintf("%.3f", *got.Lag+*got.Left), fmt.Sprintf("%.3f", retention.Seconds()))
	}
}

func (r *rig) requireNoDelay(got delay) {
	r.Helper()
	equal(r, "no lag and nothing at risk", got.Lag != nil && *got.Lag == 0 && got.Left == nil, true)
}

func (r *rig) sendAt(topic string, partition int32, times ...time.Time) {
	var records []*kgo.Record
	for id, at := range times {
		records = append(records, &kgo.Record{Topic: topic, Partition: partition, Key: fmt.Append(nil, id), Value: []byte(event(id)), Timestamp: at})
	}
	r.kafka.Send(records...)
}

func hoursAgo(hours int) time.Time { return time.Now().Add(-time.Duration(hours) * time.Hour) }

func lagInTimeAndTimeLeft(r *rig) {
	r.createTopic(3, "retention.ms=86400000")
	five, three, two := hoursAgo(5), hoursAgo(3), hoursAgo(2)
	r.sendAt(r.topic, 0, five, two, hoursAgo(1))
	r.sendAt(r.topic, 1, hoursAgo(4), three)
	report := r.delays()
	r.requireDelay(report, report.delay, five, 24*time.Hour)

	r.run("--to", "1") // into the middle of a batch
	report = r.delays()
	r.requireDelay(report, report.Partitions[0], two, 24*time.Hour)
	r.requireDelay(report, report.delay, three, 24*time.Hour)
	r.requireNoDelay(report.Partitions[2])
	r.weir(4, "status", "JOB", "--max-lag", "150m").says("the oldest from 3h", "may delete some in 20h", "over --max-lag")
	r.weir(0, "status", "JOB", "--max-lag", "4h")
	r.weir(2, "status", "JOB", "--max-lag", "10").says("--max-lag", "not a length of time")
	r.run()
	r.requireNoDelay(r.delays().delay)
	r.weir(0, "status", "JOB", "--max-lag", "0s")

	for _, config := range []string{"cleanup.policy=compact", "retention.ms=-1", "retention.ms=9223372036854775807"} {
		kept := r.kafka.Topic(1, config)
		r.set("source.topics", "["+kept+"]", "name", kept)
		r.sendAt(kept, 0, five)
		report = r.delays()
		r.requireDelay(report, report.delay, five, 0)
	}
}

func markersAreNoLag(r *rig) {
	r.createTopic(1, "retention.ms=86400000")
	r.kafka.Begin().Produce(r.topic, 0, event(0)).Commit()
	r.run("--to", "1")
	r.kafka.Begin().Produce(r.topic, 0, event(1)).Abort()
	w := r.open()
	status := w.status()
	equal(r, "lag in offsets", status.Lag, 3)
	r.requireNoDelay(delay{status.LagSeconds, status.RetentionSeconds})

	sent := hoursAgo(1)
	r.sendAt(r.topic, 0, sent)
	report := delayReport{from: time.Now()}
	status, report.to = w.status(), time.Now()
	r.requireDelay(report, delay{status.LagSeconds, status.RetentionSeconds}, sent, 24*time.Hour)
}

func (w *worker) status() app.Status {
	w.r.Helper()
	status, err := w.Status(w.r.Context())
	w.r.must(err)
	return status
}

func clusterRig(t *testing.T) (*rig, *kfake.Cluster) {
	t.Parallel()
	cluster, dir := kafkatest.Start(t), t.TempDir()
	return newRig(t, services{cluster.ListenAddrs()[0], dir + "/lake", "sqlite:" + dir + "/ledger.db"}), cluster
}

func TestStatusFetchesOnlyWhatItHasNotSeen(t *testing.T) {
	const partitions, perStatus = 100, 64
	r, cluster := clusterRig(t)
	r.createTopic(partitions)
	for p := range int32(partitions) {
		r.sendAt(r.topic, p, hoursAgo(3), hoursAgo(1))
	}
	var fetches, describes atomic.Int64
	for key, count := range map[kmsg.Key]*atomic.Int64{kmsg.Fetch: &fetches, kmsg.DescribeConfigs: &describes} {
		cluster.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			count.Add(1)
			return nil, nil, false
		})
	}
	w := r.open()
	dated := func(hours int) int {
		return len(slices.DeleteFunc(w.status().Partitions, func(p app.PartitionStatus) bool { return p.LagSeconds == nil || int(*p.LagSeconds/3600) != hours }))
	}
	equal(r, "dated at first", dated(3), partitions)
	r.run("--to", "1")
	equal(r, "dated after a commit", dated(1), perStatus)
	equal(r, "dated in the next turn", dated(1), partitions)

	equal(r, "whether fetches were counted", fetches.Load() > 0, true)
	r.await("the fetches of closed connections to end", func() bool {
		before := fetches.Load()
		var statuses sync.WaitGroup
		for range 3 {
			statuses.Go(func() { equal(r, "dated from memory", dated(1), partitions) })
		}
		statuses.Wait()
		return fetches.Load() == before
	})
	equal(r, "questions about retention", describes.Load(), 1)
}

func TestWhatTheBrokerWithholdsIsUnknown(t *testing.T) {
	r, cluster := clusterRig(t)
	r.createTopic(1, "retention.ms=86400000")
	cluster.ControlKey(kmsg.DescribeConfigs.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		reply := request.ResponseKind().(*kmsg.DescribeConfigsResponse)
		reply.Resources = []kmsg.DescribeConfigsResponseResource{{ResourceName: r.topic, ErrorCode: kerr.TopicAuthorizationFailed.Code}}
		return reply, nil, true
	})
	sent := hoursAgo(1)
	r.sendAt(r.topic, 0, sent)
	report := r.delays()
	r.requireDelay(report, report.delay, sent, 0)

	r.run()
	r.sendAt(r.topic, 0, time.UnixMilli(-1))
	equal(r, "the lag behind a record with no timestamp", r.delays().Lag, nil)
	r.weir(1, "status", "JOB", "--max-lag", "1h").says("cannot tell how far behind " + r.topic + "/0")
}

func spansCoverTheLog(r *rig) {
	r.createTopic(1, "retention.ms=-1")
	r.produce(0, 0, 100)
	r.run("--from", "10", "--to", "20")
	r.weir(0, "offsets", "reset", "JOB", "--to", "60", "--execute", "--note", "bad deploy")
	r.run("--from", "30", "--to", "40")
	r.run("--to", "70")
	r.kafka.DeleteRecords(r.topic, 0, 5)
	report := reportOf[struct{ Partitions []struct{ Spans []span } }](r.weir(0, "status", "JOB", "--json"))
	equal(r, "spans", strings.Trim(fmt.Sprint(report.Partitions[0].Spans), "[]"),
		"{unread 5 10} {landed 10 20} {skipped 20 30} {landed 30 40} {skipped 40 60} {landed 60 70} {pending 70 100}")
}
