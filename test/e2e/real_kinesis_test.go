//go:build services

package e2e_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/weir/weir/test/kinesistest"
	"github.com/weir/weir/test/realsvc"
)

// kinesisRig is a job on a stream of its own.
type kinesisRig struct {
	*rig
	stream *kinesistest.Stream
	env    []string
}

func newKinesisRig(t *testing.T) kinesisRig {
	r, endpoint := embeddedRig(t), realsvc.Kinesis(t)
	stream := kinesistest.Create(t, endpoint)
	r.set("source.brokers", "", "source.topics", "", "source.kinesis", fmt.Sprintf("{stream: %s, endpoint: %q}", stream.Name, endpoint))
	return kinesisRig{r, stream, slices.Concat([]string{"env", "AWS_ENDPOINT_URL=" + endpoint, "AWS_ENDPOINT_URL_KINESIS=" + endpoint}, kinesistest.Env)}
}

func (r kinesisRig) launch(args ...string) *process { return r.startUnder(r.env, args...) }

func TestRealKinesisReshardsThroughKills(t *testing.T) {
	const keys, perKey = 6, 20
	r := newKinesisRig(t)
	// The pace keeps parents behind their children. In one folder, files' names are in the order of their commits.
	r.set("source.max_rate", "100", "sink.path", `""`)
	next := 0
	produce := func() {
		for key := range keys {
			values := events(next, next+perKey)
			next += perKey
			r.stream.Put(fmt.Sprint(key), append(values[:perKey/2:perKey/2], kinesistest.Aggregate(fmt.Sprint(key), values[perKey/2:]...))...)
		}
	}
	killMidway := func(worker *process) {
		before := len(r.landed())
		r.await("more to land", func() bool { return len(r.landed()) > before || before == next || !worker.running() })
		worker.kill()
	}
	for _, reshard := range []func(){func() { r.stream.Split(0) }, func() { r.stream.Merge(1, 2) }} {
		worker := r.launch("run", "JOB").awaitLog("msg=reading")
		produce()
		reshard()
		produce()
		killMidway(worker)
		killMidway(r.launch("run", "JOB"))
	}
	r.launch("run", "JOB", "--to", "latest").exits(0)
	r.requireLanded(ids(0, next))
	report := reportOf[auditReport](r.launch("audit", "JOB", "--json").exits(0))
	equal(r.rig, "the audit", fmt.Sprint(report.Holds, report.Landed, report.Exceptions), fmt.Sprint(true, next, []span{}))
	r.launch("audit", "JOB", "--deep").exits(0)
	r.launch("status", "JOB").exits(0).says(r.stream.Name)

	last, files := map[int]int{}, r.visible()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for _, e := range jsonLines[struct{ ID int }](r.rig, map[string][]byte{name: files[name]}) {
			key := e.ID / perKey % keys
			if e.ID < last[key] {
				t.Fatalf("key %d: %s has event %d, after event %d", key, name, e.ID, last[key])
			}
			last[key] = e.ID
		}
	}
}

func TestRealKinesisExample(t *testing.T) {
	r := newKinesisRig(t)
	r.stream.Put("k", event(0))
	text, err := os.ReadFile(filepath.Join(repository, "examples", "kinesis.yaml"))
	r.must(err)
	r.must(os.WriteFile(filepath.Join(r.dir, "kinesis.yaml"), text, 0o600))
	r.env = append(r.env, "STREAM="+r.stream.Name, "LAKE="+r.sink)
	r.launch("run", "kinesis.yaml", "--to", "latest").exits(0).says("1 landed, 0 rejected")
	r.launch("sample", "kinesis.yaml").exits(0)
	r.env = append(r.env, "STREAM=missing")
	r.launch("check", "kinesis.yaml").exits(1).says("there is no stream missing in us-east-1")
}
