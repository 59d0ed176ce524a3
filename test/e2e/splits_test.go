package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func (r *rig) plan(args ...string) []string {
	r.Helper()
	return slices.Collect(strings.Lines(r.weir(0, append([]string{"plan", "JOB"}, args...)...).stdout.String()))
}

func (r *rig) startSplits(lines ...string) *process {
	r.Helper()
	file := filepath.Join(r.TempDir(), "splits")
	r.must(os.WriteFile(file, []byte(strings.Join(lines, "")), 0o600))
	return r.start("run", "JOB", "--splits", file, "--json")
}

func splitsLandOnceBesideALiveRun(r *rig) {
	r.createTopic(3)
	r.set("source.start", "latest", "sink.publish", "sealed", "commit.bytes", "1KB")
	r.produce(0, 0, 700)
	r.produce(1, 700, 750)
	r.produce(2, 750, 800)
	equal(r, "a first run", r.run(), counts{})
	splits := r.plan("--from", "earliest", "--to", "latest", "--splits", "4")
	equal(r, "splits", len(splits), 4)
	live := r.follow()
	r.produce(1, 800, 900)

	equal(r, "two splits of one partition, apart", reportOf[counts](r.startSplits(splits[2], splits[0]).exits(0)).Landed, 400)
	r.set("source.max_rate", "100")
	r.startSplits(splits[1]).awaitLog("msg=committed").kill()
	r.set("source.max_rate", "")
	retry, a, b := r.startSplits(splits[1]), r.startSplits(splits[3]), r.startSplits(splits[3])
	equal(r, "a split and its speculative copy", reportOf[counts](a.exits(0)).Landed+reportOf[counts](b.exits(0)).Landed, 200)
	retry.exits(0)
	live.stop()
	r.run("--from", "earliest")
	r.requireLanded(ids(0, 900))
	r.requireAudit()
	equal(r, "splits of a range that has landed", len(r.plan("--from", "earliest", "--to", "latest", "--splits", "4")), 0)
}

func TestSplitsLeaveSealsToAClosingRun(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(2)
	r.set("sink.publish", "sealed")
	r.produce(0, 0, 100)
	splits := r.plan("--to", "latest")
	equal(r, "a split for each partition, the empty one too", len(splits), 2)
	for _, split := range splits {
		r.startSplits(split).exits(0)
	}
	r.requireLanded(nil)
	equal(r, "the closing run", r.run(), counts{})
	equal(r, "seals", r.sealed(), "9:50 10:50")
}

func TestEndlessSplitsFollowTheirPartitions(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(3)
	splits := r.plan("--splits", "2")
	first := r.startSplits(splits[0])
	for p := range 3 {
		r.produce(int32(p), 10*p, 10*p+10)
	}
	r.awaitLanded(ids(0, 10, 20, 30))
	second := r.startSplits(splits[1])
	r.awaitLanded(ids(0, 30))
	r.await("the seal", func() bool { return len(r.seals()) > 0 })
	first.stop()
	second.stop()
	equal(r, "seals", r.sealed(), "9:30")
}

func TestAnEndlessSplitFollowsARewind(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.produce(0, 0, 20)
	r.run()
	splits := r.plan()
	r.weir(0, "offsets", "reset", "JOB", "--to", "15", "--allow-duplicates", "--execute")
	split := r.startSplits(splits...).awaitLog("msg=committed")
	split.stop()
	equal(r, "landed again", reportOf[counts](split).Landed, 5)
}

func TestSplitsAsUsersKeepThem(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(2)
	r.produce(0, 0, 10)
	r.produce(1, 10, 20)
	splits := r.plan("--to", "latest")
	r.startSplits(splits[0], splits[1][:40]).exits(2).says("split 2", "weir plan")
	r.startSplits(splits[0], r.plan()[1]).exits(2).says("some spans end and others do not")
	r.startSplits(strings.Replace(splits[0], `"next":10`, `"next":11`, 1)).exits(3).says("the log ends at 10")
	r.startSplits(strings.Replace(splits[0], `"next"`, `"nxt"`, 1)).exits(2).says("nxt")
	r.weir(2, "run", "JOB", "--splits", "-", "--to", "latest").says("splits", "--help")
	r.set("name", "other")
	r.startSplits(splits...).exits(2).says(`planned for job "job"`)
	r.set("name", "")
	own := r.loseLedger()
	r.startSplits(splits...).exits(3).says("planned in another ledger")
	r.set("ledger", own, "sink.url", "./elsewhere")
	r.startSplits(splits...).exits(3).says("planned with another sink.url")
	r.set("sink.url", r.sink)
	r.requireLanded(nil)

	edited := fmt.Sprintf("\ufeff\r\n%s\r\n\r\n  %s", strings.TrimSpace(splits[0]), strings.TrimSpace(splits[1]))
	r.startUnder([]string{"sh", "-c", `printf %s "$0" | "$@"`, edited}, "run", "JOB", "--splits", "-").exits(0)
	r.requireLanded(ids(0, 20))
}

func TestSplitsLandNothingThatWasNotAskedFor(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("source.start", "latest")
	r.produce(0, 0, 100)
	r.run()
	r.produce(0, 100, 120)
	r.plan("--from", "0", "--to", "10")
	splits := r.plan("--to", "latest", "--splits", "2")
	equal(r, "the first split, which spans the gap", reportOf[counts](r.startSplits(splits[0]).exits(0)).Landed, 15)
	r.startSplits(splits[1]).exits(0)
	r.requireLanded(ids(0, 10, 100, 120))
}

func TestProgressIsReportedWhileARunLasts(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.produce(0, 0, 100)
	r.weir(2, "run", "JOB", "--progress", "0s").says("--progress must be at least 200ms")
	r.set("source.max_rate", "1", "commit.every", "100ms")
	run := r.start("run", "JOB", "--to", "latest", "--json", "--progress", "200ms")
	r.await("a report of one record in a hundred, or more", func() bool {
		return regexp.MustCompile(`"landed":[1-9].*"progress":0\.\d+}\n`).MatchString(run.stdout.String())
	})
	run.signal(syscall.SIGTERM).exits(1)
	reports := slices.Collect(strings.Lines(run.stdout.String()))
	last := reports[len(reports)-1]
	r.requireText(last, fmt.Sprintf(`"landed":%d,`, len(r.landed())))
	equal(r, "the last report has progress", strings.Contains(last, "progress"), false)
}
