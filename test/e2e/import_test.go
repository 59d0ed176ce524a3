package e2e_test

import (
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weir/weir/test/kafkatest"
)

var importScenarios = []func(*rig){takesOverFromATableAndHandsBack, takesOverFromAGroup, importsPastAnOpenTransaction}

func TestImports(t *testing.T) { runScenarios(t, embedded, importScenarios...) }

// oldDatabase is the ledger's, as the old job reaches it.
func (r *rig) oldDatabase() *sql.DB {
	u, err := url.Parse(r.ledger)
	r.must(err)
	name := u.Path
	if u.Scheme == "mysql" {
		name = fmt.Sprintf("%s@tcp(%s)%s", u.User, u.Host, u.Path)
	}
	db, err := sql.Open(u.Scheme, name)
	r.must(err)
	r.Cleanup(func() { _ = db.Close() })
	return db
}

func (r *rig) imports(status int, args ...string) *process {
	r.Helper()
	return r.weir(status, append([]string{"offsets", "import", "JOB"}, args...)...)
}

// importsJSON executes an import of the topic's partitions, given as the members of an object.
func (r *rig) importsJSON(status int, partitions string, args ...string) *process {
	r.Helper()
	r.must(os.WriteFile(filepath.Join(r.dir, "offsets.json"), fmt.Appendf(nil, "{%q:{%s}}", r.topic, partitions), 0o600))
	return r.imports(status, append(args, "--from-spark", "offsets.json", "--execute")...)
}

func takesOverFromATableAndHandsBack(r *rig) {
	r.createTopic(3)
	r.set("source.start", "latest")
	r.produce(0, 0, 100)
	r.produce(1, 100, 150)
	r.produce(2, 150, 160)
	old := r.oldDatabase()
	_, err := old.Exec("CREATE TABLE offset_manager (groupid VARCHAR(50), topic VARCHAR(50), `partition` INT, untiloffset MEDIUMTEXT, UNIQUE (groupid, topic, `partition`))")
	r.must(err)
	save := func(group string, partition, next int) {
		_, err := old.Exec("REPLACE INTO offset_manager VALUES (?, ?, ?, ?)", group, r.topic, partition, next)
		r.must(err)
	}
	save("quiz", 0, 40)
	save("quiz", 1, 50)
	save("other", 2, 7)
	table := []string{"--from-table", r.ledger, "--table", "offset_manager", "--group", "quiz"}
	r.imports(2, table...).says("no offset for " + r.topic + "/2")
	save("quiz", 2, 0)
	r.imports(0, table...).says("0-39 are external", "This is a preview")
	r.weir(1, "offsets", "export", "JOB").says("has no offsets")

	r.imports(0, append(table, "--execute", "--note", "cutover")...).says("The offsets are imported")
	r.requireStatus(partitionStatus{0, 40, 100, 60}, partitionStatus{1, 50, 50, 0}, partitionStatus{2, 0, 10, 10})
	r.kafka.GrowTopic(r.topic, 4) // it is read from its start, whatever source.start says
	r.produce(3, 160, 170)
	equal(r, "first run", r.run("--from", "earliest").Landed, 80)
	r.produce(1, 170, 180)
	r.kafka.DeleteRecords(r.topic, 0, 60)
	equal(r, "from 0", r.run("--from", "0").Landed, 10)
	r.imports(0, append(table, "--execute", "--allow-missing")...).says("nothing is changed")
	equal(r, "last run", r.run().Landed, 0)
	r.requireLanded(ids(40, 100, 150, 180))
	r.requireAudit(span{"external", 0, 40}, span{"external", 0, 50})
	r.weir(0, "audit", "JOB").says("offsets 0-39 are external", "offset_manager", "cutover")

	holds := func(want string) {
		r.Helper()
		var got []string
		rows, err := old.Query("SELECT groupid, untiloffset FROM offset_manager ORDER BY groupid, `partition`")
		r.must(err)
		for rows.Next() {
			var group, next string
			r.must(rows.Scan(&group, &next))
			got = append(got, group+"="+next)
		}
		r.must(rows.Err())
		equal(r, "the old job's table", strings.Join(got, " "), want)
	}
	back := []string{"offsets", "export", "JOB", "--to-table", r.ledger, "--table", "offset_manager", "--group", "quiz"}
	r.weir(0, back...).says("This is a preview")
	holds("other=7 quiz=40 quiz=50 quiz=0")
	r.weir(0, append(back, "--execute")...)
	holds("other=7 quiz=100 quiz=60 quiz=10 quiz=10")
	r.imports(2, append(table, "--execute")...).says("has already read records", "offsets reset")

	_, err = old.Exec("DROP TABLE offset_manager")
	r.must(err)
	r.weir(0, append(back, "--execute")...)
	save("quiz", 1, 61) // the old job's REPLACE finds a key in the new table
	holds("quiz=100 quiz=61 quiz=10 quiz=10")
}

type importReport struct {
	Executed   bool
	Already    bool `json:"already_imported"`
	Partitions []partitionStatus
	Warnings   []string
}

func takesOverFromAGroup(r *rig) {
	r.createTopic(2)
	r.produce(0, 0, 20)
	r.produce(1, 20, 30)
	group := kafkatest.Name()
	client, err := kgo.NewClient(kgo.SeedBrokers(r.broker))
	r.must(err)
	defer client.Close()
	var committed kadm.Offsets
	committed.AddOffset(r.topic, 0, 15, -1)
	r.await("the group to commit", func() bool { return kadm.NewClient(client).CommitAllOffsets(r.Context(), group, committed) == nil })
	r.imports(2, "--from-group", "mistyped").says(`"mistyped"`, "committed none")
	r.imports(2, "--from-group", group).says("no offset for " + r.topic + "/1")

	member, err := kgo.NewClient(kgo.SeedBrokers(r.broker), kgo.ConsumerGroup(group), kgo.ConsumeTopics(r.topic), kgo.DisableAutoCommit())
	r.must(err)
	r.must(member.PollFetches(r.Context()).Err())
	r.imports(0, "--from-group", group, "--allow-missing").says("still has members")
	member.Close()

	report := reportOf[importReport](r.imports(0, "--from-group", group, "--allow-missing", "--execute", "--json"))
	equal(r, "report", fmt.Sprint(report), "{true false [{0 15 20 0} {1 0 10 0}] []}")
	r.run()
	r.requireLanded(ids(15, 30))
	r.requireAudit(span{"external", 0, 15})
	r.requireFate("0@14", "external", "", 0)
}

// Spark reads uncommitted records unless it is told not to.
func importsPastAnOpenTransaction(r *rig) {
	r.createTopic(1)
	r.produce(0, 0, 5)
	open := r.kafka.Begin().Produce(r.topic, 0, events(5, 10)...)
	r.importsJSON(0, `"0":8`)
	equal(r, "while it is open", r.run("--from", "earliest").Read, 0)
	open.Commit()
	r.await("the transaction to end", func() bool { return r.run().Read > 0 })
	r.requireLanded(ids(8, 10))
	r.requireAudit(span{"external", 0, 8})
}

func TestImportRefusesByName(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(2)
	r.produce(0, 0, 60)
	r.kafka.DeleteRecords(r.topic, 0, 50)
	r.importsJSON(2, `"0":55`).says("no offset for " + r.topic + "/1")
	r.importsJSON(2, `"0":55,"1":0,"00":56`).says(r.topic + "/0 has conflicting offsets: 55, 56")
	r.importsJSON(2, `"0":55,"1":"none"`).says(r.topic + `/1: the offset "none"`)
	r.importsJSON(2, ``, "--allow-missing").says("no offset for any of")
	r.importsJSON(3, `"0":55,"1":0,"2":0`).says(r.topic + "/2, which the source does not have")
	r.importsJSON(3, `"0":10,"1":1`).says(r.topic+"/0: offsets 10-49 are no longer", r.topic+"/1: offset 1 lies past the log's end")
	r.imports(2).says("exactly one of")
	r.imports(2, "--from-group", "g", "--from-spark", "x").says("exactly one of")
	r.imports(2, "--from-group", "g", "--group", "g").says("--group has no use")
	r.imports(2, "--from-table", r.ledger).says("--table")
	r.imports(2, "--from-table", r.ledger, "--table", "t", "--group", "").says("--group: the name is empty")
	r.weir(2, "offsets", "export", "JOB", "--execute").says("--execute has no use")
	r.weir(1, "offsets", "export", "JOB").says("has no offsets")

	r.set("source.on_data_loss", "skip")
	r.importsJSON(0, `"0":10,"1":-2`).says("10-49 are lost")
	r.run()
	r.requireLanded(ids(50, 60))
	r.requireAudit(span{"external", 0, 10}, span{"lost", 10, 50})
}

func TestImportReplacesAStartFromWhichNothingWasRead(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.produce(0, 0, 30)
	r.importsJSON(0, `"0":20`).says("are imported")
	r.weir(0, "offsets", "reset", "JOB", "--to", "25", "--execute")
	r.importsJSON(0, `"0":20`).says("are imported")
	r.importsJSON(0, `"0":20`).says("nothing is changed")
	r.importsJSON(0, `"0":-1`).says("0-29 are external")
	live := r.follow()
	r.importsJSON(0, `"0":10`).says("are imported")
	r.produce(0, 30, 35)
	r.awaitLanded(ids(10, 35))
	live.stop()
	r.requireAudit(span{"external", 0, 10})

	r.weir(2, "offsets", "reset", "JOB", "--to", "earliest", "--execute").says("--allow-duplicates")
	r.kafka.DeleteTopic(r.topic)
	r.kafka.CreateTopic(r.topic, 1)
	r.importsJSON(2, `"0":10`).says("has already read records")
}

func TestExportWarnsOfUnfinishedSpans(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.produce(0, 0, 30)
	r.run("--from", "0", "--to", "10")
	r.run("--from", "20")
	const warning = "offsets 10-19 are unfinished, so a job that carries on from 10 lands again"
	r.weir(0, "offsets", "export", "JOB").says(`{"0":10}`, warning)
	table := []string{"offsets", "export", "JOB", "--to-table", "old.db", "--table", "topic_partition_offset"}
	r.weir(0, table...).says(warning, "To create")
	r.run()
	r.weir(0, append(table, "--execute", "--json")...).says(`"executed":true`, `"creates":true`, `"next":30`, `"warnings":[]`)
}
