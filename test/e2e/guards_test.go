package e2e_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func landTen(r *rig) {
	r.createTopic(1)
	r.produce(0, 0, 10)
	r.run()
}

func anotherLedgerIsRefused(r *rig) {
	landTen(r)
	r.set("ledger", "sqlite:fresh.db")
	for _, command := range [][]string{{"run", "JOB"}, {"check", "JOB"}, {"audit", "JOB"}, {"offsets", "reset", "JOB", "--to", "latest", "--execute"}} {
		r.weir(3, command...).says("another ledger")
	}
	r.requireLanded(ids(0, 10))
}

func renamedOrChangedJobIsRefused(r *rig) {
	landTen(r)
	r.set("name", "JOB2")
	r.weir(3, "run", "JOB").says("twice", "set name: job")
	r.weir(3, "audit", "JOB")
	r.set("name", "", "sink.url", filepath.Join(r.dir, "elsewhere"))
	r.weir(3, "run", "JOB").says("sink.url was")
	r.requireLanded(ids(0, 10))
}

func TestRestoredLedgerIsRefused(t *testing.T) {
	r := embeddedRig(t)
	landTen(r)
	file := strings.TrimPrefix(r.ledger, "sqlite:")
	backup, err := os.ReadFile(file)
	r.must(err)
	r.produce(0, 10, 20)
	r.run()
	r.must(os.WriteFile(file, backup, 0o600))
	r.weir(3, "run", "JOB").says("older copy")
	r.requireLanded(ids(0, 20))
}

func TestEmptiedSinkIsRefused(t *testing.T) {
	r := embeddedRig(t)
	landTen(r)
	r.must(os.RemoveAll(r.sink))
	r.weir(3, "run", "JOB").says("marker", "is gone")
}

func TestJobsOfOtherTopicsShareARoot(t *testing.T) {
	r := embeddedRig(t)
	landTen(r)
	r.set("name", "second")
	r.createTopic(1)
	r.produce(0, 10, 20)
	r.run()
	r.requireLanded(ids(0, 20))
}

func inLedger(statement string) func(*rig, string) error {
	return func(r *rig, _ string) error {
		db, err := sql.Open("sqlite", strings.TrimPrefix(r.ledger, "sqlite:")+"?_pragma=busy_timeout(30000)")
		r.must(err)
		defer db.Close()
		_, err = db.Exec(statement)
		return err
	}
}

func TestAuditFindsDamage(t *testing.T) {
	for finding, damage := range map[string]func(r *rig, file string) error{
		"is missing: it holds 10 records of commit 2": func(_ *rig, file string) error { return os.Remove(file) },
		"has 5 bytes":                          func(_ *rig, file string) error { return os.Truncate(file, 5) },
		"no commit accounts for offsets 10-14": inLedger(`UPDATE weir_cursors SET next_offset = 15`),
		"offsets 5-9 are committed":            inLedger(`UPDATE weir_cursors SET next_offset = 5`),
		"its files hold 0":                     inLedger(`DELETE FROM weir_files`),
		"the ledger holds 2 of 10":             inLedger(`DELETE FROM weir_commits WHERE number = 1`),
		"overlap from offset 7": inLedger(`INSERT INTO weir_cursors
			SELECT job, 9, 1, topic, partition_number, cluster_id, topic_id, 7, 7, 8, '', 0, 0, 0, 0 FROM weir_cursors`),
	} {
		t.Run(finding, func(t *testing.T) {
			r := embeddedRig(t)
			r.set("commit.every", "1h")
			landTen(r)
			r.must(damage(r, filepath.Join(r.sink, r.visibleNames()[0])))
			equal(r, "holds", reportOf[auditReport](r.weir(3, "audit", "JOB", "--json").says(finding)).Holds, false)
		})
	}
}

func TestOfTwoJobsThatStartTogetherOnlyOneLands(t *testing.T) {
	for _, rival := range []struct{ key, value, pause, refusal string }{
		{"name", "rival", "Commit", "would land it there twice"},
		{"name", "rival", "Move _weir/markers", "would land it there twice"},
		{"ledger", "sqlite:rival.db", "Move _weir/markers", "another ledger"},
	} {
		t.Run(rival.key+" "+rival.pause, func(t *testing.T) {
			r := embeddedRig(t)
			r.createTopic(1)
			r.produce(0, 0, 10)
			overtake := sync.OnceFunc(func() { r.start("run", filepath.Join(r.dir, "job.yaml"), "--to", "latest").wait() })
			w := r.open().hooked(func(call string, act func() error) error {
				if strings.HasPrefix(call, rival.pause) {
					overtake()
				}
				return act()
			})
			r.set(rival.key, rival.value)
			r.jobFile()
			_, err := w.land(r.Context())
			r.requireText(fmt.Sprint(err), rival.refusal)
			r.requireLanded(ids(0, 10))
		})
	}
}

func TestLedgerThatLosesACommitStopsARunningJob(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	live := r.follow()
	r.kafka.Send(&kgo.Record{Topic: r.topic}) // a tombstone's commit leaves no marker
	live.awaitLog("msg=committed")
	r.must(inLedger(`UPDATE weir_cursors SET version = version - 1, next_offset = 0`)(r, ""))
	r.produce(0, 0, 10)
	live.exits(3).says("lost a commit")
}
