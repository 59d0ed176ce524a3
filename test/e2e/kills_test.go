package e2e_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/test/effort"
)

const (
	mostKills      = 50
	killPartitions = 3
	eventsPerRound = 600
)

// produceRound spreads a round's events, and one bad record, over the partitions.
func produceRound(r *rig, round int) {
	share := eventsPerRound / killPartitions
	for p := range killPartitions {
		first := round*eventsPerRound + p*share
		r.produce(int32(p), first, first+share)
	}
	r.kafka.Produce(r.topic, int32(round%killPartitions), "bad")
}

func requireRounds(r *rig, rounds int) {
	r.Helper()
	r.run()
	r.requireLanded(ids(0, rounds*eventsPerRound))
	equal(r, "rejects", len(r.rejects()), rounds)
	equal(r, "files left in staging", r.staged(), 0)
	r.requireAudit()
}

func killedOverAndOver(r *rig) {
	r.createTopic(killPartitions)
	dice := rand.New(rand.NewPCG(1, 2))
	pace := 30 * time.Millisecond // from start to first commit, as last seen
	enough, round, interrupted := effort.Pick(10, mostKills), 0, 0
	if !onRealServices(r.T) { // where kills are cheap
		enough = mostKills
	}
	for ; round < enough || interrupted < 2 && round < mostKills; round++ {
		produceRound(r, round)
		r.set("commit.bytes", []string{"1KB", "2KB", "5KB"}[round%3])
		began, before := time.Now(), r.stagedFiles()
		run := r.start("run", "JOB")
		// Every other kill may come at any time, start-up included. The rest wait for commits to flow.
		if round%2 == 0 {
			run.awaitLog("msg=committed")
			pace = time.Since(began)
			time.Sleep(time.Duration(dice.Float64() * float64(pace) / 4))
		} else {
			time.Sleep(time.Duration(dice.Float64() * float64(pace) * 1.2))
		}
		run.kill()
		for name := range r.stagedFiles() {
			if _, old := before[name]; !old {
				interrupted++
				break
			}
		}
	}
	if landed := r.landed(); len(landed) == 0 || len(slices.Compact(slices.Clone(landed))) != len(landed) {
		r.Fatalf("after the kills, %d events are visible: none, or some twice", len(landed))
	}
	if interrupted == 0 {
		r.Fatal("no kill came in the middle of a commit")
	}
	r.Logf("%d of %d kills left files in staging", interrupted, round)
	r.set("commit.bytes", "100KB") // the backlog need not take hundreds of commits
	if r.onIceberg() {             // or its backlog takes hundreds of snapshots
		r.set("commit.bytes", "")
	}
	requireRounds(r, round)
}

func twoProcessesAtOnce(r *rig) {
	r.createTopic(killPartitions)
	if !r.onIceberg() { // whose commits cost more, and whose files have no fixed names
		r.set("commit.bytes", "4KB", "sink.file", `"events.log"`)
	}
	a, b := r.start("run", "JOB"), r.start("run", "JOB")
	rounds := 0
	r.await("one process to lose a commit to the other", func() bool {
		if rounds >= 3 { // or a slow sink is left with a long backlog
			time.Sleep(500 * time.Millisecond)
		}
		produceRound(r, rounds)
		rounds++
		return rounds >= 3 && strings.Contains(a.stderr.String()+b.stderr.String(), "another worker committed first")
	})
	a.kill()
	produceRound(r, rounds)
	r.awaitLanded(ids(0, (rounds+1)*eventsPerRound))
	b.stop()

	produceRound(r, rounds+1)
	a, b = r.start("run", "JOB", "--to", "latest", "--json"), r.start("run", "JOB", "--to", "latest", "--json")
	equal(r, "landed by the two", reportOf[counts](a.exits(0)).Landed+reportOf[counts](b.exits(0)).Landed, eventsPerRound)
	requireRounds(r, rounds+2)
}
