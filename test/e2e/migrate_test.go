package e2e_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
)

const migratedJob = "migrated.yaml"

// migrate saves the job for files of examples/migrate, changed by pairs of old and new text.
func (r *rig) migrate(names string, changes []string, flags ...string) string {
	r.Helper()
	for name := range strings.FieldsSeq(names) {
		text, err := os.ReadFile(filepath.Join(repository, "examples", "migrate", name))
		r.must(err)
		r.must(os.WriteFile(filepath.Join(r.dir, name), []byte(strings.NewReplacer(changes...).Replace(string(text))), 0o600))
	}
	text := r.weir(0, slices.Concat([]string{"migrate", "-b", r.broker}, strings.Fields(names), flags)...).stdout.String()
	r.must(os.WriteFile(filepath.Join(r.dir, migratedJob), []byte(text), 0o600))
	return text
}

func (r *rig) fill(topic string, values ...string) {
	r.kafka.CreateTopic(topic, 1)
	r.kafka.Produce(topic, 0, values...)
}

func (r *rig) runMigrated(want counts) {
	r.Helper()
	equal(r, "outcomes", reportOf[counts](r.weir(0, "run", migratedJob, "--to", "latest", "--json")), want)
	r.weir(0, "audit", migratedJob)
}

// requireFolders compares a line for each visible file: its folder, its ending and what read makes of it.
func (r *rig) requireFolders(read func(content []byte) string, want ...string) {
	r.Helper()
	var got []string
	for name, content := range r.visible() {
		_, ending, _ := strings.Cut(path.Base(name), ".")
		got = append(got, fmt.Sprint(path.Dir(name), " ", ending, " ", read(content)))
	}
	slices.Sort(got)
	equal(r, "files", strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func parquetRows[T any](r *rig) func([]byte) string {
	return func(content []byte) string {
		rows, err := parquet.Read[T](bytes.NewReader(content), int64(len(content)))
		r.must(err)
		return fmt.Sprint(rows)
	}
}

const (
	pairFiles = "topics.properties consumer.properties"
	atFive    = `{"createTime": 1740821400000}` // 09:30 in UTC
	atSix     = `{"createTime":"2025-03-01 18:00:00"}`
)

func migratedPairLandsHourlyLogs(r *rig) {
	r.fill("app_send_welfare_ana", atFive, atSix, `{}`, atFive)
	r.fill("appClicks", `{"at":1740787199}`)
	r.fill("app_errors")
	text := r.migrate(pairFiles, nil, "--sink", r.sink, "--zone", "Asia/Shanghai")
	r.requireText(text, "does not join the old group", "becomes visible")
	r.runMigrated(counts{Read: 5, Landed: 4, Rejected: 1})
	equal(r, "files", fmt.Sprintf("%s", r.visible()), fmt.Sprint(map[string]string{
		"app_send_welfare_ana2025030117.log": atFive + "\n" + atFive + "\n",
		"app_send_welfare_ana2025030118.log": atSix + "\n",
		"appClicks2025030107.log":            `{"at":1740787199}` + "\n",
	}))
}

func TestMigratedPairLandsHourlyLogs(t *testing.T) { migratedPairLandsHourlyLogs(embeddedRig(t)) }

// It follows the manual: offsets are copied from ZooKeeper, and the old tool has written a part of the hour.
func TestMigratedPairCutsOverWithoutAGap(t *testing.T) {
	r := embeddedRig(t)
	r.fill("app_send_welfare_ana", `{"createTime":1740821400}`, atFive)
	r.fill("appClicks")
	r.fill("app_errors", "old", "not JSON")
	text := r.migrate(pairFiles, []string{"smallest", "largest"}, "--sink", r.sink, "--zone", "Asia/Shanghai")
	r.requireText(text, "start: latest", "leaves a gap")
	r.must(os.MkdirAll(r.sink, 0o700))
	for name, content := range map[string]string{
		filepath.Join(r.dir, migratedJob):                           strings.Replace(text, "  publish: sealed", "  publish: commit", 1), // or the clock's hour stays hidden
		filepath.Join(r.dir, "offsets.json"):                        `{"app_send_welfare_ana":{"0":1},"appClicks":{"0":0},"app_errors":{"0":1}}`,
		filepath.Join(r.sink, "app_send_welfare_ana2025030117.log"): "the old tool's\n",
	} {
		r.must(os.WriteFile(name, []byte(content), 0o600))
	}
	r.weir(0, "offsets", "import", migratedJob, "--from-spark", "offsets.json", "--execute")
	clockFile := func() string {
		return "app_errors" + time.Now().UTC().Add(8*time.Hour).Format("2006010215") + ".log"
	}
	before := clockFile()
	r.runMigrated(counts{Read: 2, Landed: 2})
	files := r.visible()
	equal(r, "by the clock", string(files[before]) == "not JSON\n" || string(files[clockFile()]) == "not JSON\n", true)
	equal(r, "the old file", string(files["app_send_welfare_ana2025030117.log"]), "the old tool's\n")
	equal(r, "the rest of its hour", string(files["app_send_welfare_ana2025030117.1.log"]), atFive+"\n")
	equal(r, "files", len(files), 3)
}

func payment(id int, created int64) string {
	const schema = `{"type":"struct","fields":[{"field":"id","type":"int64"},{"field":"created","type":"int64"}]}`
	return fmt.Sprintf(`{"schema":%s,"payload":{"id":%d,"created":%d}}`, schema, id, created)
}

func migratedHDFSSinkLandsHours(r *rig, changes []string, flags ...string) {
	r.fill("payments", payment(1, 1735687800000), payment(2, 1735684200000), payment(3, 1735687900000)) // round Berlin's New Year
	r.migrate("worker.properties hdfs-sink.properties", changes, flags...)
	r.runMigrated(counts{Read: 3, Landed: 3})
	type row struct {
		ID int64 `parquet:"id,optional"`
	}
	r.requireFolders(parquetRows[row](r), "payments/year=2024/month=12/day=31/hour=23 parquet [{2}]", "payments/year=2025/month=01/day=01/hour=00 parquet [{1} {3}]")
}

func TestMigratedHDFSSinkLandsHours(t *testing.T) {
	r := embeddedRig(t)
	migratedHDFSSinkLandsHours(r, nil, "--sink", r.sink)
}

func (r *rig) gunzip(content []byte) string {
	reader, err := gzip.NewReader(bytes.NewReader(content))
	r.must(err)
	text, err := io.ReadAll(reader)
	r.must(err)
	return strings.TrimSpace(string(text))
}

func migratedS3SinkLandsPartitions(r *rig, changes []string, flags ...string) {
	r.kafka.CreateTopic("visits.eu", 2)
	r.kafka.Produce("visits.eu", 0, `{"page":"/"}`, `{`)
	r.kafka.Produce("visits.eu", 1, `{"page":"/shop"}`)
	r.fill("visitors", `{}`)
	r.migrate("s3-sink.json", changes, flags...)
	r.runMigrated(counts{Read: 3, Landed: 2, Rejected: 1})
	r.requireFolders(r.gunzip, `visits.eu/partition=0 jsonl.gz {"page":"/"}`, `visits.eu/partition=1 jsonl.gz {"page":"/shop"}`)
}

func TestMigratedS3SinkLandsPartitions(t *testing.T) {
	r := embeddedRig(t)
	migratedS3SinkLandsPartitions(r, nil, "--sink", r.sink)
}

func TestMigratedJSONSinkLandsPayloadsByField(t *testing.T) {
	r := embeddedRig(t)
	r.fill("visits.eu", payment(7, 1))
	r.migrate("s3-sink.json", []string{`"false"`, `"true", "partitioner.class": "FieldPartitioner", "partition.field.name": "id"`}, "--sink", r.sink)
	r.runMigrated(counts{Read: 1, Landed: 1})
	r.requireFolders(r.gunzip, `visits.eu/id=7 jsonl.gz {"id":7,"created":1}`)
}

func (r *rig) fillViews() {
	view := func(minute int, country, more string) string {
		return fmt.Sprintf(`{"time":"2025-03-01T09:%02d:30Z","page":"/","geo":{"country":%q},"status":200,"bytes":10,"seconds":%[1]d.5,%[3]s}`, minute, country, more)
	}
	r.fill("views", view(0, "NO", `"user":"a"`), view(14, "NO", `"user":"a","agent":"phone"`), view(3, "NO", `"user":"b"`),
		view(4, "NO", `"agent":"robot"`), view(5, "SE", `"user":"c"`), view(15, "NO", `"user":"a"`))
}

func TestMigratedSupervisorRollsUp(t *testing.T) {
	r := embeddedRig(t)
	r.fillViews()
	r.migrate("supervisor.json", nil, "--sink", r.ledger)
	r.runMigrated(counts{Read: 6, Landed: 5, Dropped: 1})
	r.requireRows(`SELECT strftime('%H:%M', window_start), page, country, status, views, bytes, slowest, users FROM page_views ORDER BY 1, 3`,
		"09:00 / NO 200 3 30 14.5 2 | 09:00 / SE 200 1 10 5.5 1 | 09:15 / NO 200 1 10 15.5 1")

	type left struct{ File, Setting string }
	report := reportOf[struct {
		Left []left `json:"not_carried"`
	}](r.weir(0, "migrate", "supervisor.json", "--sink", "lake", "--json"))
	equal(r, "the first setting left", report.Left[0], left{"supervisor.json", "spec.dataSchema.metricsSpec[4]"})
	equal(r, "printed with no sink", r.weir(2, "migrate", "supervisor.json").says("--sink").stdout.String(), "")
}

func TestMigratedSupervisorWithoutRollupKeepsRows(t *testing.T) {
	r := embeddedRig(t)
	r.fillViews()
	r.migrate("supervisor.json", []string{`"rollup": true`, `"rollup": false`, "FIFTEEN_MINUTE", "MINUTE"}, "--sink", r.ledger)
	r.runMigrated(counts{Read: 6, Landed: 5, Dropped: 1})
	r.requireRows(`SELECT strftime('%M:%S', __time), country, views, slowest FROM page_views ORDER BY 1`,
		"00:00 NO 1 0.5 | 03:00 NO 1 3.5 | 05:00 SE 1 5.5 | 14:00 NO 1 14.5 | 15:00 NO 1 15.5")
}

func TestMigratedSupervisorDiscoversDimensions(t *testing.T) {
	r := embeddedRig(t)
	r.fillViews()
	r.requireText(r.migrate("supervisor.json", []string{`"page", "country", {"type": "long", "name": "status"}`, ""}, "--sink", r.ledger), "granularitySpec.rollup")
	r.runMigrated(counts{Read: 6, Landed: 5, Dropped: 1})
	r.requireRows(`SELECT page, country, status, sum(views) FROM page_views GROUP BY 1, 2, 3 ORDER BY 2`, "/ NO 200 4 | / SE 200 1")
}

func TestMigratedOldSupervisorRollsUpEqualTimes(t *testing.T) {
	r := embeddedRig(t)
	r.fill("readings", "30/12/2024 09:00:00,roof,1.5", "30/12/2024 09:00:00,roof,-2", "30/12/2024 09:00:01,roof,4", "30/12/2024 10:00:00,cellar,8")
	r.migrate("supervisor-old.json", nil, "--sink", r.sink)
	r.runMigrated(counts{Read: 4, Landed: 4})
	type row struct {
		Sensor  string  `parquet:"sensor,optional"`
		Count   int64   `parquet:"count,optional"`
		Coldest float64 `parquet:"coldest,optional"`
		Total   float64 `parquet:"total,optional"`
	}
	r.requireFolders(parquetRows[row](r), "readings/dt=2024-12-30/hour=09 parquet [{roof 2 -2 -0.5} {roof 1 4 4}]", "readings/dt=2024-12-30/hour=10 parquet [{cellar 1 8 8}]")
}
