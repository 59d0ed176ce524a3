package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weir/weir/test/kafkatest"
)

func TestOnlyARestartCommitsEarlyAndOnlyOnce(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	// At this rate, a range takes far longer to read than an early batch lasts.
	r.set("commit.every", "1h", "source.max_rate", "10")
	r.produce(0, 0, 20)
	commits := func(p *process) int { return strings.Count(p.stderr.String(), "msg=committed") }
	equal(r, "a first range's commits", commits(r.weir(0, "run", "JOB", "--to", "1")), 1)
	equal(r, "a later range's commits", commits(r.weir(0, "run", "JOB", "--to", "20")), 1)

	r.set("source.max_rate", "", "format.on_bad_record", "fail")
	r.produce(0, 20, 21)
	worker := r.follow().awaitLog("msg=committed")
	r.requireLanded(ids(0, 21))

	// These arrive further apart than an early batch lasts, and a halt shows that they were read.
	for id := 21; id < 24; id++ {
		r.produce(0, id, id+1)
		time.Sleep(300 * time.Millisecond)
	}
	r.kafka.Produce(r.topic, 0, "not JSON")
	equal(r, "a restart's commits", commits(worker.exits(1)), 2)
	r.requireLanded(ids(0, 24))
}

func TestAnEarlyCommitHasFewFiles(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(64)
	r.set("commit.every", "1h")
	r.run()
	var records []*kgo.Record
	for id := range 64 { // each partition has a bucket of its own
		records = append(records, &kgo.Record{Topic: r.topic, Partition: int32(id), Value: []byte(eventAt(id, epoch.Add(time.Duration(id)*time.Hour)))})
	}
	r.kafka.Send(records...)
	r.startUnder([]string{"env", "GOMAXPROCS=1"}, "run", "JOB").awaitLog("msg=committed").kill()
	if files := len(r.visible()); files < 1 || files > 8 {
		r.Fatalf("the early commit has %d files", files)
	}
}

func TestMaxRejectsJudgesAWholeBatchAfterARestart(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("commit.every", "1h", "commit.bytes", "64KB", "format.max_rejects", "50%")
	r.run()
	r.kafka.Produce(r.topic, 0, slices.Repeat([]string{"not JSON"}, 90)...) // too few to be judged
	worker := r.follow()
	time.Sleep(500 * time.Millisecond) // an early batch would end here
	r.kafka.Produce(r.topic, 0, slices.Repeat([]string{strings.Repeat("x", 2000)}, 40)...)
	worker.awaitLog("max_rejects").exits(1)
	equal(r, "rejects", len(r.rejects()), 0)
}

func TestManyTopicsNeedFewDescriptors(t *testing.T) {
	r := embeddedRig(t)
	prefix := kafkatest.Name()
	var records []*kgo.Record
	for id := range 100 {
		topic := fmt.Sprint(prefix, "-", id)
		r.kafka.CreateTopic(topic, 2)
		records = append(records, &kgo.Record{Topic: topic, Value: []byte(event(2 * id))}, &kgo.Record{Topic: topic, Partition: 1, Value: []byte(event(2*id + 1))})
	}
	r.kafka.Send(records...)
	r.set("source.pattern", prefix+"-.*", "commit.every", "1h")
	limited := []string{"env", "GOMAXPROCS=2", "sh", "-c", `ulimit -n 64 && exec "$@"`, "sh"}
	run := r.startUnder(limited, "run", "JOB", "--to", "latest").exits(0)
	equal(r, "waits for a descriptor", strings.Contains(run.stderr.String(), "WARN"), false)
	r.requireLanded(ids(0, 200))
}
