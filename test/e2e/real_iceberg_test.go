//go:build services

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/test/realsvc"
)

func TestRealIceberg(t *testing.T) {
	t.Parallel()
	reachMinIO(t)
	e, rest := startEngines(t), []string{"sink.catalog", realsvc.IcebergCatalog(t)}
	onDisk := func(t *testing.T) services {
		s := embedded(t)
		s.broker = realsvc.Kafka(t)
		return s
	}
	for name, c := range map[string]struct {
		open     func(*testing.T) services
		settings []string
		scenario func(*engines, *rig)
	}{
		"kills, REST on HDFS":          {onHDFSWithMySQL, rest, readBeforeAndAfterCompaction(killedOverAndOver)},
		"kills, PostgreSQL on S3":      {onS3WithPostgres, nil, readBeforeAndAfterCompaction(killedOverAndOver)},
		"two processes, REST on disk":  {onDisk, rest, readBeforeAndAfterCompaction(twoProcessesAtOnce)},
		"two processes, MySQL on HDFS": {onHDFSWithMySQL, nil, readBeforeAndAfterCompaction(twoProcessesAtOnce)},
		"types and growth, REST":       {onDisk, rest, everyTypeIsReadBack},
		"pruning, SQLite":              {onDisk, nil, readersPrune},
		"Spark's table, REST":          {onDisk, rest, sparksTableIsHonoured},
		"Spark's changes, PostgreSQL":  {onDiskWithPostgres, nil, sparkChangesTheTable},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, c.open(t))
			r.intoIceberg(c.settings...)
			c.scenario(e, r)
		})
	}
}

func readBeforeAndAfterCompaction(scenario func(*rig)) func(*engines, *rig) {
	return func(e *engines, r *rig) {
		r.set("sink.path", `"{time:yyyy-MM-dd}"`) // fewer files, for Spark's sake
		scenario(r)
		landed := len(r.landed())
		e.requireEach(r, landed)
		equal(r, "files after a compaction", r.compact("--keep", "0s").New, 1)
		e.requireEach(r, landed)
		equal(r, "Spark's files and snapshots", e.spark(r, "SELECT (SELECT count(*) FROM $T.files), (SELECT count(*) FROM $T.snapshots)"), "1 1")
		r.weir(0, "audit", "JOB", "--deep")
	}
}

func everyTypeIsReadBack(e *engines, r *rig) {
	r.createTopic(1)
	r.set("sink.compression", "zstd", "sink.path", `"{the city}/{b}/{d}/{time:yyyy}"`, "format.new_fields", "add", "format.columns",
		`{id: long, t: timestamp, the city: string, b: boolean, i: int, f: float, x: double, n: "decimal(20,2)", d: date, raw: bytes, j: json, m: "map<list<int>>"}`)
	row := func(id int, more string) string {
		return fmt.Sprintf(`{"id":%d,"t":%d,"the city":"Köln/50%%","b":true,"i":-3,"f":1.5,"x":-2.25,"n":"-1.27","d":"1969-12-31","raw":"AQI=","j":{"k":1},"m":{"a":[1,null]},%s}`,
			id, epoch.UnixMilli(), more)
	}
	for _, values := range [][]string{
		{row(0, `"s":{"p":1},"l":[{"u":"a"}]`)},
		{row(1, `"s":{"q":"new"},"l":[{"v":2},null]`), eventAt(2, epoch)},
		{row(3, `"s":null,"l":[]`), eventAt(4, epoch)},
	} {
		r.kafka.Produce(r.topic, 0, values...)
		r.run()
	}
	const same = `"t":"2025-03-01T09:00:00.000Z","the city":"Köln/50%","b":true,"i":-3,"f":1.5,"x":-2.25,"n":-1.27,"d":"1969-12-31","raw":"AQI=","j":"{\"k\":1}","m":{"a":[1,null]},`
	for range 2 {
		equal(r, "Spark's rows", e.spark(r, "SELECT to_json(struct(*)) FROM $T WHERE id != 4 ORDER BY id"), strings.Join([]string{
			`{"id":0,` + same + `"s":{"p":1},"l":[{"u":"a"}]}`, `{"id":1,` + same + `"s":{"q":"new"},"l":[{"v":2},null]}`,
			`{"id":2,"t":"2025-03-01T09:00:00.000Z"}`, `{"id":3,` + same + `"l":[]}`,
		}, " | "))
		equal(r, "Spark's partitions", e.spark(r, "SELECT to_json(partition), record_count FROM $T.partitions ORDER BY 2"),
			`{"t_year":55} 2 | {"the city":"Köln/50%","b":true,"d":"1969-12-31","t_year":55} 3`)
		equal(r, "Spark's bounds", e.spark(r, `SELECT DISTINCT m.n.lower_bound, m.f.upper_bound, m.x.lower_bound, m.i.upper_bound, m.x.nan_value_count, m.d.lower_bound
			FROM (SELECT readable_metrics m FROM $T.files WHERE partition.b)`), "-1.27 1.5 -2.25 -3 0 1969-12-31")
		equal(r, "PyIceberg's rows", e.pyiceberg(r, `sorted((r['id'], r['the city'], str(r['n']), r['s']) for r in table.scan('n < 0 and b = true').to_arrow().to_pylist())`),
			"[(0, 'Köln/50%', '-1.27', {'p': 1, 'q': None}), (1, 'Köln/50%', '-1.27', {'p': None, 'q': 'new'}), (3, 'Köln/50%', '-1.27', None)]")
		r.compact()
	}
	equal(r, "files: one for each schema and partition", len(r.table().files(r)), 3)
}

// Each file that a filter rules out is then deleted, so a reader that does not prune fails.
func readersPrune(e *engines, r *rig) {
	r.createTopic(1)
	r.set("format.columns", "{id: long, t: timestamp}")
	r.runInSteps(0, 200, 25)
	for _, files := range []int{8, 4} {
		planned := func(filter string) string {
			return e.pyiceberg(r, fmt.Sprintf("len(list(table.scan(%q).plan_files()))", filter))
		}
		equal(r, "files in all", planned("id >= 0"), fmt.Sprint(files))
		equal(r, "files for an hour", planned("t >= '2025-03-01T10:00:00+00:00' and t < '2025-03-01T11:00:00+00:00'"), fmt.Sprint(files/4))
		equal(r, "files for an id", planned("id = 60"), "1")
		equal(r, "files for a null", planned("id is null"), "0")
		r.compact()
	}
	for _, f := range r.table().files(r) {
		if !strings.Contains(f.Path, "t_hour=2025-03-01-10") {
			r.must(os.Remove(pathOf(f.Path)))
		}
	}
	equal(r, "Spark's rows by statistics", e.spark(r, "SELECT sum(id) FROM $T WHERE id BETWEEN 60 AND 61"), "121")
	equal(r, "Spark's rows by time", e.spark(r, "SELECT count(id + 0) FROM $T WHERE t >= '2025-03-01 10:00' AND t < '2025-03-01 11:00'"), "50")
	equal(r, "the watermark", e.spark(r, "SELECT max(summary['weir.watermark']) FROM $T.snapshots"), timeOf(199).Format(time.RFC3339))
}

func sparksTableIsHonoured(e *engines, r *rig) {
	r.createTopic(1)
	r.set("format.columns", `{id: int, t: timestamp, name: string, a: "struct<n:long>"}`)
	e.spark(r, "CREATE NAMESPACE IF NOT EXISTS lake")
	create := func(columns string) {
		e.spark(r, fmt.Sprintf(`CREATE TABLE $T (%s, name STRING, theirs DATE, t TIMESTAMP, a STRUCT<n: BIGINT>) USING iceberg
			PARTITIONED BY (bucket(3, ID), truncate(2, name), bucket(2, name), months(t), truncate(10, a.n)) LOCATION '%s'
			TBLPROPERTIES ('commit.retry.num-retries' = '9')`, columns, filepath.Join(r.sink, strings.Replace(r.tableName(), ".", "/", 1))))
	}
	for id := range 30 {
		r.kafka.Produce(r.topic, 0, fmt.Sprintf(`{"id":%d,"t":%d,"name":"é%d","a":{"n":%d}}`, id, epoch.AddDate(0, id%2, 0).UnixMilli(), id, id-15))
	}
	create("ID STRING")
	r.weir(1, "check", "JOB").says(r.tableName(), "its column id is string, and the job's is int")
	r.weir(1, "run", "JOB", "--to", "latest")
	e.spark(r, "DROP TABLE $T")
	create("ID BIGINT")
	r.run()
	equal(r, "rows, and those in the partition that Spark computes", e.spark(r, `SELECT count(*), count_if(
		_partition.ID_bucket = system.bucket(3, ID) AND _partition.name_trunc = system.truncate(2, name) AND _partition.name_bucket = system.bucket(2, name)
		AND _partition.t_month = system.months(t) AND _partition.`+"`a.n_trunc`"+` = system.truncate(10, a.n)) FROM $T`), "30 30")
	equal(r, "PyIceberg's row", e.pyiceberg(r, "table.scan('ID = 7').to_arrow()['name'].to_pylist()"), "['é7']")
	r.requireDeep(30)

	e.spark(r, "DROP TABLE $T")
	r.weir(3, "check", "JOB").says(r.tableName(), "is missing from the catalog")
	create("ID BIGINT")
	r.weir(3, "run", "JOB").says(r.tableName(), "was dropped and made again")
	r.weir(3, "ledger", "rebuild", "JOB", "--execute").says("was dropped and made again")
}

func sparkChangesTheTable(e *engines, r *rig) {
	r.createTopic(1)
	r.set("format.columns", "{id: long, t: timestamp}")
	r.runInSteps(0, 100, 25)
	e.spark(r, "ALTER TABLE $T SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'commit.manifest.min-count-to-merge' = '2')")
	e.spark(r, "ALTER TABLE $T CREATE TAG kept")
	e.spark(r, "INSERT INTO $T VALUES (1000, timestamp '2025-03-01 10:30')") // which takes Weir's files into Spark's manifest
	e.spark(r, "DELETE FROM $T WHERE id = 3")
	equal(r, "a compaction beside a delete file", r.compact("--keep", "0s"), compaction{Merged: 2, New: 1, Skipped: 2})
	equal(r, "the tag", e.spark(r, "SELECT count(id + 0) FROM $T VERSION AS OF 'kept'"), "100")

	// A row is deleted after its file has been merged, and before the table takes the merged one.
	r.runInSteps(100, 150, 25)
	w := r.open().hooked(func(call string, act func() error) error {
		if call == "Commit" {
			e.spark(r, "DELETE FROM $T WHERE id = 110")
		}
		return act()
	})
	raced, err := w.Compact(r.Context(), nil, w.RunOptions)
	r.must(err)
	equal(r, "files merged in the race", raced.Tables[0].Sources, 0)
	const rest = "SELECT count(id + 0), count(DISTINCT id), count_if(id IN (3, 110)) FROM $T"
	equal(r, "rows", e.spark(r, rest), "149 149 0")
	r.requireDeep(150) // the files still have the rows that delete files hide

	e.spark(r, "ALTER TABLE $T DROP TAG kept")
	e.spark(r, "ALTER TABLE $T REPLACE PARTITION FIELD t_hour WITH days(t)")
	e.spark(r, "CALL system.rewrite_data_files(table => '$T', options => map('rewrite-all', 'true'))")
	r.runInSteps(150, 200, 25)
	r.compact("--keep", "0s")
	equal(r, "rows and files, Spark's and then Weir's", e.spark(r, `SELECT sum(record_count), count(*) FROM $T.data_files
		GROUP BY file_path LIKE '%/part-%' ORDER BY 1 DESC`), "149 1 | 50 1")
	equal(r, "files of Weir's in the warehouse", len(r.files(func(path string) bool { return strings.Contains(path, "/part-") })), 1)
	r.requireDeep(50, span{"superseded", 0, 150})

	// The catalog is lost with the ledger, and comes back with Spark's last commit too.
	e.spark(r, "INSERT INTO $T VALUES (1001, timestamp '2025-03-01 10:30')")
	r.loseLedger()
	r.weir(3, "run", "JOB")
	r.rebuild()
	r.runInSteps(200, 210, 10)
	equal(r, "rows after a rebuild", e.spark(r, rest), "210 210 0")
	equal(r, "PyIceberg's rows", e.pyiceberg(r, "len(table.scan().to_arrow())"), "210")
}
