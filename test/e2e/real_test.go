//go:build services

package e2e_test

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/test/effort"
	"github.com/weir/weir/test/realsvc"
)

func onHDFSWithMySQL(t *testing.T) services {
	return services{realsvc.Kafka(t), realsvc.HDFS(t), realsvc.MySQL(t)}
}

func onDiskWithPostgres(t *testing.T) services {
	return services{realsvc.Kafka(t), filepath.Join(t.TempDir(), "lake"), realsvc.Postgres(t)}
}

func TestRealScenariosOnHDFSWithMySQL(t *testing.T) {
	chosen := landingScenarios // the others meet the same broker in the next test
	if effort.Long() {
		chosen = scenarios
	}
	runScenarios(t, onHDFSWithMySQL, chosen...)
}

func TestRealScenariosOnDiskWithPostgres(t *testing.T) {
	runScenarios(t, onDiskWithPostgres, scenarios...)
}

func TestRealCrewOnHDFSWithMySQL(t *testing.T) { runScenarios(t, onHDFSWithMySQL, crewScenarios...) }

func TestRealLakeOnHDFSWithMySQL(t *testing.T) {
	runScenarios(t, onHDFSWithMySQL, append(lakeScenarios, oneLogAnHourThroughKills, longHistoryIsRebuilt)...)
}

func TestRealLakeOnDiskWithPostgres(t *testing.T) {
	runScenarios(t, onDiskWithPostgres, append(lakeScenarios, longHistoryIsRebuilt)...)
}

func TestRealRebuildAfterEveryCallOnHDFSWithMySQL(t *testing.T) {
	t.Parallel()
	rebuildAfterEveryCall(newRig(t, onHDFSWithMySQL(t)), "sink.publish", "sealed")
}

func TestRealEveryCallFailsInTurnOnHDFSWithMySQL(t *testing.T) { failEveryCall(t, onHDFSWithMySQL) }

func TestRealEveryCallFailsInTurnOnDiskWithPostgres(t *testing.T) {
	failEveryCall(t, onDiskWithPostgres, "sink.file", "events.log")
}

func TestRealRefusedLoginIsNotWaitedFor(t *testing.T) {
	for _, ledger := range []string{realsvc.MySQL(t), realsvc.Postgres(t)} {
		r := newRig(t, embedded(t))
		r.createTopic(1)
		stranger, err := url.Parse(ledger)
		r.must(err)
		elsewhere := *stranger
		stranger.User, elsewhere.Path = url.UserPassword("stranger", "secret"), "/absent"
		for _, wrong := range []*url.URL{stranger, &elsewhere} {
			r.set("ledger", wrong.String())
			r.weir(1, "run", "JOB", "--wait").says("check the user")
		}
	}
}

// tool runs someone else's program, and returns what it prints.
func (r *rig) tool(input string, line ...string) string {
	r.Helper()
	cmd := exec.CommandContext(r.Context(), line[0], line[1:]...)
	var complaints strings.Builder
	cmd.Dir, cmd.Stdin, cmd.Stderr = r.dir, strings.NewReader(input), &complaints
	printed, err := cmd.Output()
	if err != nil {
		r.Fatalf("%s: %v\n%s", line[0], err, &complaints)
	}
	return string(printed)
}

// duckDB answers a query, in which the visible files are under lake/, with a line for each row.
func (r *rig) duckDB(query string) string {
	r.Helper()
	for name, content := range r.visible() {
		path := filepath.Join(r.dir, "lake", name)
		r.must(os.MkdirAll(filepath.Dir(path), 0o700))
		r.must(os.WriteFile(path, content, 0o600))
	}
	const script = "import duckdb, sys\nfor row in duckdb.sql(sys.stdin.read()).fetchall(): print(*row)"
	return strings.TrimSpace(r.tool(query, realsvc.Python(r), "-c", script))
}

func TestRealKcatToParquetInAnHANameservice(t *testing.T) {
	r := newRig(t, onHDFSWithMySQL(t))
	t.Setenv("HADOOP_CONF_DIR", realsvc.HadoopConfDir(t))
	r.createTopic(3)
	var lines strings.Builder
	for id := range 3000 {
		at := epoch.Add(time.Duration(id) * time.Minute).UnixMilli()
		fmt.Fprintf(&lines, `{"id":%d,"about":{"at":%d,"price":%d.25,"tags":["a","%d"]}}`+"\n", id, at, id, id%7)
	}
	r.tool(lines.String(), "kcat", "-P", "-b", r.broker, "-t", r.topic, "-z", "lz4", "-X", "sticky.partitioning.linger.ms=0")
	r.set("sink.url", "hdfs://lake/"+filepath.Base(r.sink), "sink.format", "parquet", "time.field", "about.at", "format.metadata", "[partition]",
		"format.columns", `{id: long, at: {type: timestamp, from: about.at}, about: "struct<price:decimal(9,2),tags:list<string>>"}`)

	equal(r, "first run", r.run(), counts{Read: 3000, Landed: 3000})
	equal(r, "second run", r.run(), counts{})
	r.weir(0, "audit", "JOB").says("The audit holds for 3,000 records")
	equal(r, "DuckDB's view", r.duckDB(`
		SELECT count(*), count(DISTINCT id), sum(about.price), count(DISTINCT about.tags), count(DISTINCT _partition),
			count(DISTINCT (dt, hour)), count(*) FILTER (floor(epoch("at") / 3600) != epoch(dt) / 3600 + hour::INT)
		FROM 'lake/**/*.parquet'`), "3000 3000 4499250.00 7 3 50 0")
}
