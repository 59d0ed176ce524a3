package e2e_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/job"
)

// Each fault hits the rig's topic after the job has landed its first ten events.
var topicFaults = map[string]struct {
	cause    func(*rig)
	settings []string
	status   int
	says     string
}{
	"retention": {func(r *rig) { r.produce(0, 10, 20); r.kafka.DeleteRecords(r.topic, 0, 20) }, nil, 3, "deleted by retention"},
	"deleted":   {func(r *rig) { r.kafka.DeleteTopic(r.topic) }, nil, 1, "does not exist"},
	"recreated": {func(r *rig) { r.kafka.DeleteTopic(r.topic); r.kafka.CreateTopic(r.topic, 1) }, nil, 3, "recreated"},
	"bad record": {
		func(r *rig) { r.kafka.Produce(r.topic, 0, "bad") }, []string{"format.on_bad_record", "fail"}, 1, "on_bad_record is fail",
	},
	"many rejects": {
		func(r *rig) { r.kafka.Produce(r.topic, 0, slices.Repeat([]string{"bad"}, 200)...) }, []string{"format.max_rejects", "10%"}, 1, "reaches max_rejects",
	},
}

func TestOneTopicsFaultStopsNoOther(t *testing.T) {
	for name, fault := range topicFaults {
		t.Run(name, func(t *testing.T) {
			r := embeddedRig(t)
			r.createTopic(1)
			sound := r.kafka.Topic(2)
			r.set(append(fault.settings, "source.topics", "["+r.topic+","+sound+"]")...)
			r.produce(0, 0, 10)
			r.run()
			fault.cause(r)
			r.kafka.Produce(sound, 0, events(100, 110)...)
			r.kafka.Produce(sound, 1, events(110, 120)...)
			r.weir(fault.status, "run", "JOB", "--to", "latest").says(fault.says)
			r.requireLanded(ids(0, 10, 100, 120))
			equal(r, "seals", r.sealed() == "9:10 11:20" || r.sealed() == "11:20 9:10", true)

			run := r.start("run", "JOB").awaitLog(fault.says)
			r.kafka.GrowTopic(sound, 3)
			r.kafka.Produce(sound, 2, events(120, 130)...)
			r.awaitLanded(ids(0, 10, 100, 130))
			run.stop()
		})
	}
}

func TestStoppedTopicResumesOnceItIsMended(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("source.topics", "["+r.topic+","+r.kafka.Topic(1)+"]", "format.on_bad_record", "fail")
	run := r.follow()
	r.kafka.Produce(r.topic, 0, event(0), "bad", event(1))
	run.awaitLog("a topic has stopped")
	r.weir(0, "offsets", "reset", "JOB", "--partition", r.topic+"/0", "--to", "2", "--execute")
	r.awaitLanded(ids(0, 2))
	run.stop()
}

func TestRegistryOutageHoldsUpOnlyItsTopic(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(2)
	framed := r.kafka.Topic(2)
	r.set("source.topics", "["+r.topic+","+framed+"]", "per_topic", "{"+framed+": {format: {value: avro, registry: "+unavailable(t)+"}}}")
	for p := range int32(2) {
		r.kafka.Produce(framed, p, "\x00\x00\x00\x00\x01\x02")
	}
	run := r.follow().awaitLog("waiting to decode")
	for first := 0; first < 50; first += 10 {
		r.produce(int32(first/10%2), first, first+10)
		r.awaitLanded(ids(0, first+10))
	}
	run.stop()
	equal(r, "rejects", len(r.rejects()), 0)
}

func unavailable(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	t.Cleanup(server.Close)
	return `"` + server.URL + `"`
}

// The lane stalls for longer than the topic's pause, so that it never sees the topic stopped.
func TestStoppedTopicIsTriedAgainFromItsFault(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("source.topics", "["+r.topic+","+r.kafka.Topic(1)+"]", "format.on_bad_record", "fail")
	r.kafka.Produce(r.topic, 0, "bad", event(0))
	log := &stallingLog{stall: sync.OnceFunc(func() { time.Sleep(7 * time.Second) })}
	j, err := job.Load(r.jobFile())
	r.must(err)
	a, err := app.Open(j, r.dir, slog.New(slog.NewTextHandler(log, nil)))
	r.must(err)
	defer a.Close()
	stop := (&worker{App: a, r: r, RunOptions: app.RunOptions{Memory: 512 << 20, SpoolDir: r.dir, DrainTimeout: time.Minute}}).follow()
	r.await("the topic to stop", func() bool { return strings.Contains(log.String(), "a topic has stopped") })
	r.produce(0, 1, 2)
	r.await("it to stop again", func() bool { return strings.Count(log.String(), "a topic has stopped") > 1 || len(r.landed()) > 0 })
	stop()
	r.requireLanded(nil)
}

type stallingLog struct {
	output
	stall func()
}

func (l *stallingLog) Write(line []byte) (int, error) {
	n, err := l.output.Write(line)
	if strings.Contains(string(line), "a topic has stopped") {
		l.stall()
	}
	return n, err
}

func TestTopicWithTooManyRejectsStarvesNoOther(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	bad := r.kafka.Topic(1)
	r.set("source.topics", "["+r.topic+","+bad+"]", "format.max_rejects", "10%", "commit.every", "1h")
	r.produce(0, 0, 10)
	r.kafka.Produce(bad, 0, slices.Repeat([]string{"bad"}, 200)...)
	run := r.start("run", "JOB", "--memory", "100MB", "--to", "latest") // one lane
	run.exits(1).says("another topic in it has stopped", "reaches max_rejects")
	r.requireLanded(ids(0, 10))
}

func TestOffsetsMayNameAStoppedTopic(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	other := r.kafka.Topic(1)
	r.set("source.topics", "["+r.topic+","+other+"]")
	r.run()
	r.kafka.DeleteTopic(other)
	r.kafka.CreateTopic(other, 1)
	r.produce(0, 0, 10)
	r.weir(3, "run", "JOB", "--to", fmt.Sprintf(`{%q:{"0":5},%q:{"0":0}}`, r.topic, other)).says("recreated")
	r.requireLanded(ids(0, 5))
}
