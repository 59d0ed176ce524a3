//go:build services

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/weir/weir/test/realsvc"
)

func TestRealImports(t *testing.T) { runScenarios(t, onHDFSWithMySQL, importScenarios...) }

func TestRealImportsFromHDFS(t *testing.T) {
	t.Parallel()
	r := newRig(t, onHDFSWithMySQL(t))
	r.createTopic(1)
	r.produce(0, 0, 30)
	batch := func(next int) string { return fmt.Sprintf("v1\n{}\n{%q:{\"0\":%d}}", r.topic, next) }
	for name, content := range map[string]string{
		"spark/offsets/0": batch(12), "spark/offsets/1": batch(17), "spark/commits/0": "v1\n{}",
		"topics/" + r.topic + "/partition=0/" + r.topic + "+0+0000000000+0000000019.avro": "",
		"topics/+tmp/" + r.topic + "/partition=0/4c1e_tmp.avro":                           "",
	} {
		path := filepath.Join(r.dir, "old", name)
		r.must(os.MkdirAll(filepath.Dir(path), 0o700))
		r.must(os.WriteFile(path, []byte(content), 0o600))
	}
	old := realsvc.HDFS(t) + "/old"
	realsvc.Hadoop(t, "fs.FsShell", "-put", filepath.Join(r.dir, "old"), old)

	r.imports(0, "--from-spark", old+"/spark").says("0-11 are external", "planned batch 1")
	r.imports(0, "--from-spark", old+"/spark/offsets/1").says("0-16 are external")
	r.imports(2, "--from-spark", old+"/nothing").says("is missing")
	r.imports(0, "--from-connect", old, "--execute").says("0-19 are external", "4c1e_tmp.avro")
	r.run("--from", "earliest")
	r.requireLanded(ids(20, 30))
	r.requireAudit(span{"external", 0, 20})
}

func TestRealImportedJobCarriesOnInTheOldJobsTable(t *testing.T) {
	t.Parallel()
	database := realsvc.MySQL(t)
	r := newRig(t, services{realsvc.Kafka(t), database, database})
	r.createTopic(2)
	r.set("sink.table", "events", "format.columns", "{id: long}")
	r.produce(0, 0, 3)
	r.produce(1, 3, 6)
	old := r.oldDatabase()
	for _, statement := range []string{
		"CREATE TABLE events (id BIGINT)", "INSERT INTO events VALUES (0), (1), (3)",
		"CREATE TABLE offset_manager (groupid VARCHAR(50), topic VARCHAR(50), `partition` INT, untiloffset MEDIUMTEXT)",
		fmt.Sprintf("INSERT INTO offset_manager VALUES ('quiz', '%[1]s', 0, '2'), ('quiz', '%[1]s', 1, '1'), ('quiz', '%[1]s', 1, '1')", r.topic),
	} {
		_, err := old.Exec(statement)
		r.must(err)
	}
	r.imports(0, "--from-table", database, "--table", "offset_manager", "--execute").says(`group "quiz"`)
	r.run("--from", "earliest")
	r.run()
	var landed string
	r.must(old.QueryRow("SELECT GROUP_CONCAT(id ORDER BY id) FROM events").Scan(&landed))
	equal(r, "the table", landed, "0,1,2,3,4,5")
	r.weir(0, "audit", "JOB").says("0-1 are external", "holds for 3 records")
}
