package e2e_test

import (
	"strings"
	"testing"
	"time"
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
