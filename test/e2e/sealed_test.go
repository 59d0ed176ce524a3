package e2e_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const hourlyLog = `"{topic}{time:yyyyMMddHH}.log"`

// watch lists the sink until the returned function is called, and fails the test if it ever sees an event twice.
func (r *rig) watch() (stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	ended := make(chan int, 1)
	go func() {
		listings := 0
		defer func() { ended <- listings }()
		for ctx.Err() == nil {
			began := time.Now()
			if seen := r.landed(); len(slices.Compact(slices.Clone(seen))) != len(seen) {
				r.Error("a reader saw an event twice")
			}
			listings++
			time.Sleep(max(10*time.Millisecond, 2*time.Since(began))) // or the reader starves the job
		}
	}()
	return func() {
		cancel()
		equal(r, "the reader listed the sink many times", <-ended > 5, true)
	}
}

func oneLogAnHourThroughKills(r *rig) {
	const rounds, perRound = 18, 40 // a round is ten minutes of events
	topics := []string{r.kafka.Topic(2), r.kafka.Topic(2), r.kafka.Topic(2)}
	// The clock's topic gets a zone in which its hour has just begun.
	zone := map[bool]string{true: "UTC", false: "Asia/Kolkata"}[time.Now().Minute() < 30]
	r.set("source.topics", "["+strings.Join(topics, ",")+"]", "time.field", "createTime", "per_topic", "{"+topics[2]+": {time: {from: clock, zone: "+zone+"}}}",
		"sink.path", `""`, "sink.file", hourlyLog, "sink.publish", "sealed", "commit.bytes", "2KB")
	taken, theirs := topics[1]+"2025030110.log", `{"id":-1}`+"\n"
	r.must(r.open().Store.Create(r.Context(), taken, strings.NewReader(theirs)))

	// All is sent first, so that no pause between rounds can pass for idleness.
	id := 0
	for _, topic := range topics {
		for p := range int32(2) {
			var values []string
			for n := range rounds * perRound / 2 {
				values = append(values, fmt.Sprintf(`{"id":%d,"createTime":%d}`, id, epoch.Add(time.Duration(n)*30*time.Second).UnixMilli()))
				id++
			}
			r.kafka.Produce(topic, p, values...)
		}
	}
	stop := r.watch()
	dice := rand.New(rand.NewPCG(6, 1))
	r.set("source.max_rate", "25")
	for round := range rounds / 2 {
		sealed := len(r.seals())
		run := r.start("run", "JOB").awaitLog("msg=reading")
		if round%4 == 3 && sealed < 6 { // the kill comes among the merges of an hour
			r.await("a seal", func() bool { return len(r.seals()) > sealed })
		} else {
			time.Sleep(time.Duration(dice.IntN(1200)) * time.Millisecond)
		}
		run.kill()
	}
	// Ranges are killed ever later, and so in their last merges too, until one gets through.
	r.set("source.max_rate", "")
	for patience, done := 10*time.Millisecond, false; !done; patience += patience / 4 {
		run := r.start("run", "JOB", "--to", "latest").awaitLog("msg=reading")
		time.Sleep(patience)
		run.signal(syscall.SIGKILL).wait()
		done = run.cmd.ProcessState.ExitCode() >= 0
	}
	r.run()
	stop()

	r.requireLanded(append([]int{-1}, ids(0, id)...))
	location, err := time.LoadLocation(zone)
	r.must(err)
	want := []string{taken, topics[2] + time.Now().In(location).Format("2006010215") + ".log", topics[1] + "2025030110.1.log"}
	for _, hour := range []string{"0:09", "0:10", "0:11", "1:09", "1:11"} {
		want = append(want, topics[hour[0]-'0']+"20250301"+hour[2:]+".log")
	}
	slices.Sort(want)
	equal(r, "files", fmt.Sprint(r.visibleNames()), fmt.Sprint(want))
	equal(r, "the file that was there", string(r.visible()[taken]), theirs)
	equal(r, "seals", r.sealed(), "9:240 10:240 11:240 9:240 10:240 11:240")
	equal(r, "its seal's name", r.seals()["_SUCCESS."+taken+".json"].Rows, 240)
	equal(r, "pieces left", len(r.files(func(name string) bool { return strings.HasPrefix(name, "_weir/pieces/") })), 0)
	r.weir(0, "audit", "JOB")
}

func TestEveryCallFailsInTurnWhenSealed(t *testing.T) {
	failEveryCall(t, embedded, "sink.publish", "sealed", "sink.path", `""`, "sink.file", hourlyLog)
}

func TestPiecesStayHiddenUntilTheSeal(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("sink.publish", "sealed", "time.field", "", "time.from", "clock")
	r.produce(0, 0, 10)
	r.follow().awaitLog("msg=committed").stop()
	r.requireLanded(nil)
	r.weir(0, "status", "JOB").says("Hidden until then: 1 piece")
	r.set("sink.path", "elsewhere", "sink.publish", "")
	r.weir(3, "apply", "JOB").says("still hidden")
	r.set("sink.path", "")
	r.run()
	r.requireLanded(ids(0, 10))
	r.requireAudit()
}

func TestMergedFilesStopAtTheSizeLimit(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("sink.publish", "sealed", "sink.max_file_size", "900B", "commit.bytes", "100B", "sink.file", "all.log")
	for first := 0; first < 50; first += 5 {
		r.produce(0, first, first+5)
	}
	r.run()
	equal(r, "seals", r.sealed(), "9:50")
	equal(r, "files", len(r.visible()), 2)
	for name, content := range r.visible() {
		equal(r, name+" is within the limit", len(content) <= 900, true)
	}
}

func racingWorkersMergeOnce(r *rig) {
	r.createTopic(1)
	r.set("sink.publish", "sealed", "sink.file", "all.log", "commit.every", "1h")
	for i, call := range []string{"Open", "NextNumbers", "Replace"} {
		r.produce(0, 50*i, 50*i+50)
		resume := pausedAt(r, call)
		r.run()
		r.produce(0, 200+50*i, 201+50*i)
		r.run()
		resume()
	}
	equal(r, "seals", r.sealed(), "9:51/r2+1 10:51/r2+1 11:51/r2+1")
	r.requireAudit()
}

// spoilPiece lands an hour, whose piece is changed before its merge. It returns the piece's path.
func spoilPiece(r *rig) (piece string) {
	r.createTopic(1)
	r.set("sink.publish", "sealed", "commit.every", "1h")
	r.produce(0, 0, 50)
	store := r.open().Store
	_, err := r.open().hooked(func(call string, act func() error) error {
		if strings.HasPrefix(call, "Open _weir/pieces/") {
			piece = strings.TrimPrefix(call, "Open ")
			r.must(store.Remove(r.Context(), piece))
			r.must(store.Create(r.Context(), piece, strings.NewReader("{}\n")))
		}
		return act()
	}).land(r.Context())
	r.requireText(fmt.Sprint(err), "has changed since it was committed")
	r.weir(3, "run", "JOB", "--to", "latest").says("weir redo", "--from 2025-03-01T09:00:00Z --to 2025-03-01T10:00:00Z", "--file "+piece)
	r.requireLanded(nil)
	return piece
}

func TestDamagedPieceIsRedone(t *testing.T) {
	r := embeddedRig(t)
	spoilPiece(r)
	r.redo(9, 10)
	equal(r, "seals", r.sealed(), "9:50")
	r.requireAudit()
}

func TestDamagedPieceIsGivenUp(t *testing.T) {
	r := embeddedRig(t)
	piece := spoilPiece(r)
	r.weir(1, "forget", "JOB", "--file", "absent").says("has no file")
	r.weir(0, "forget", "JOB", "--file", piece, "--execute").says("50 rows")
	r.produce(0, 200, 201)
	r.run()
	equal(r, "seals", r.sealed(), "9:1")
	r.weir(0, "audit", "JOB", "--deep").says("offsets 0-49 are abandoned")
}

func TestPiecesOfTwoCompressionsBecomeAFileEach(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("sink.publish", "sealed", "time.lateness", "36000d")
	r.produce(0, 0, 10)
	r.follow().awaitLog("msg=committed").stop()
	r.set("sink.compression", "gzip")
	r.produce(0, 10, 20)
	r.run()
	var endings []string
	for _, name := range r.visibleNames() {
		_, ending, _ := strings.Cut(name, ".")
		endings = append(endings, ending)
	}
	equal(r, "endings", fmt.Sprint(endings), "[jsonl jsonl.gz]")
	r.weir(0, "audit", "JOB", "--deep").says("of 20 rows")
}

func TestRangeRevealsRecordsFromTheFuture(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("sink.publish", "sealed")
	r.kafka.Produce(r.topic, 0, event(0), eventAt(1, time.Now().Add(3*time.Hour)))
	r.run()
	r.requireLanded(ids(0, 2))
}
