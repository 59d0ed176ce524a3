package e2e_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weir/weir/internal/broker"
	"github.com/weir/weir/internal/job"
)

var heldLine = regexp.MustCompile(`held=(\d+)`)

func (p *process) awaitHeld(partitions int) {
	p.r.Helper()
	p.r.await(fmt.Sprint("a worker to hold ", partitions, " partitions"), func() bool {
		all := heldLine.FindAllStringSubmatch(p.stderr.String(), -1)
		return len(all) > 0 && all[len(all)-1][1] == fmt.Sprint(partitions) || !p.running()
	})
	equal(p.r, "the worker is running", p.running(), true)
}

func (r *rig) admin() *kadm.Client {
	client, err := kgo.NewClient(kgo.SeedBrokers(r.broker))
	r.must(err)
	r.Cleanup(client.Close)
	return kadm.NewClient(client)
}

// mirrored sums the offsets of the group that is named after the topic.
func (r *rig) mirrored(admin *kadm.Client) (sum int64) {
	offsets, _ := admin.FetchOffsets(r.Context(), r.topic) // none, until the group has a coordinator
	offsets.Each(func(o kadm.OffsetResponse) { sum += o.At })
	return sum
}

func workersShareAGroup(r *rig) {
	r.createTopic(4)
	r.set("source.group", r.topic, "commit.every", "1h")
	admin := r.admin()
	var ahead kadm.Offsets
	produce := func(first int) {
		for p := range 4 {
			r.produce(int32(p), first+10*p, first+10*p+10)
			ahead.AddOffset(r.topic, int32(p), 1000, -1)
		}
	}
	produce(0)
	r.await("offsets that the job must not read", func() bool { return admin.CommitAllOffsets(r.Context(), r.topic, ahead) == nil })
	a := r.follow()
	a.awaitHeld(4)
	r.requireLanded(nil)

	// Nothing but a handover makes it commit.
	r.set("commit.every", "200ms")
	b := r.follow()
	a.awaitHeld(2)
	b.awaitHeld(2)
	r.awaitLanded(ids(0, 40))
	produce(40)
	r.await("one worker's half", func() bool { return len(r.landed()) == 60 })
	a.stop()
	b.awaitHeld(4)
	r.awaitLanded(ids(0, 80))
	r.await("the ledger's offsets in the group", func() bool { return r.mirrored(admin) == 80 })

	// The group still waits for the dead worker, and its successor does not.
	b.kill()
	produce(80)
	c := r.follow()
	r.awaitLanded(ids(0, 120))
	c.says("reading every partition until").stop()
	r.requireAudit()
}

func groupRefusesStrangers(r *rig) {
	r.createTopic(2)
	r.set("source.group", r.topic)
	r.produce(0, 0, 10)
	other := r.start("consume", "-b", r.broker, "-t", r.topic, "--group", r.topic).awaitLog("joined the group")
	r.weir(1, "check", "JOB").says("members that are not Weir")
	r.weir(1, "run", "JOB").says("members that are not Weir")
	other.stop()
	r.requireLanded(nil)

	worker := r.follow()
	worker.awaitHeld(2)
	r.weir(1, "consume", "-b", r.broker, "-t", r.topic, "--group", r.topic).says("INCONSISTENT_GROUP_PROTOCOL")
	r.set("name", "other", "sink.url", r.sink+"/other")
	r.weir(1, "run", "JOB").says(`belongs to job "job"`)
	worker.stop()
}

func TestGroupRefusesSQLiteAcrossHosts(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("source.group", r.topic)
	far, err := broker.Crew{Job: "job", Ledger: "1", Host: "far-away"}.Join([]kgo.Opt{kgo.SeedBrokers(r.broker)}, job.Source{Group: r.topic, Topics: []string{r.topic}})
	r.must(err)
	defer far.Close()
	(<-far.Changes()).Done()
	r.weir(1, "run", "JOB").says("another host, far-away", "SQLite ledger cannot be shared", "MySQL or PostgreSQL")
}

func TestGroupRefusesAnotherLedger(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("source.group", r.topic)
	worker := r.follow()
	worker.awaitHeld(1)
	r.loseLedger()
	r.weir(3, "run", "JOB").says("with another ledger")
	worker.stop()
}
