package e2e_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/weir/weir/internal/job"
)

func icebergRig(t *testing.T, partitions int32, settings ...string) *rig {
	r := embeddedRig(t)
	r.createTopic(partitions)
	r.intoIceberg(append([]string{"commit.every", "1h"}, settings...)...)
	return r
}

// sibling returns another job, with its own topic and ledger, that lands in the same table.
func (r *rig) sibling() *rig {
	other := *r
	other.dir, other.settings = r.TempDir(), maps.Clone(r.settings)
	other.createTopic(1)
	other.set("name", "other", "ledger", "sqlite:"+filepath.Join(other.dir, "ledger.db"))
	return &other
}

func (w *worker) upTo(offset int64) *worker {
	w.To = &job.Position{Kind: job.AtOffset, Offset: offset}
	return w
}

// runInSteps lands events from one partition, with a commit for each step.
func (r *rig) runInSteps(first, next, step int) {
	for ; first < next; first += step {
		r.produce(0, first, first+step)
		r.open().mustLand()
	}
}

func TestIcebergLandsCompactsAndAudits(t *testing.T) {
	r := icebergRig(t, 1, "dedupe", "{key: id, within: 24h}", "format.columns", "{id: long}")
	r.weir(0, "check", "JOB")
	equal(r, "snapshots after a check", len(r.table().Snapshots), 0)
	r.kafka.Produce(r.topic, 0, event(0), "bad")
	r.runInSteps(0, 400, 100)
	r.requireLanded(ids(0, 400))
	table := r.table()
	equal(r, "partitions", fmt.Sprint(table.Specs), "[{[{_event_time_hour hour}]}]")
	r.requireText(table.files(r)[0].Path, "/data/_event_time_hour=2025-03-01-09/part-")
	equal(r, "the first partition", fmt.Sprint(table.files(r)[0].Partition["_event_time_hour"]), fmt.Sprint(epoch.Unix()/3600))
	equal(r, "the first watermark", table.Snapshots[0].Summary["weir.watermark"], timeOf(99).Format(time.RFC3339))
	equal(r, "the last watermark", table.head().Summary["weir.watermark"], timeOf(199).Format(time.RFC3339))
	for _, row := range tableRows[struct {
		ID int64     `parquet:"id,optional"`
		At time.Time `parquet:"_event_time,optional,timestamp(microsecond)"`
	}](r) {
		equal(r, "an event time", row.At.UTC(), timeOf(int(row.ID)))
	}
	r.requireDeep(401)

	equal(r, "the compaction", r.compact(), compaction{Merged: 8, New: 4})
	equal(r, "files kept for older snapshots", r.table().countStored(".parquet"), 12)
	r.weir(0, "compact", "JOB", "--keep", "0s").says("merged 0 small files", "deleted 8 files")
	table = r.table()
	equal(r, "snapshots", len(table.Snapshots), 1)
	equal(r, "what the snapshot says", table.head().Summary["operation"]+" "+table.head().Summary["total-records"], "replace 400")
	equal(r, "files of rows", table.countStored(".parquet"), 4)
	equal(r, "manifests and lists", table.countStored(".avro"), len(table.manifests(r))+1)
	merged := table.read(r, table.files(r)[0].Path)
	file, err := parquet.OpenFile(bytes.NewReader(merged), int64(len(merged)))
	r.must(err)
	equal(r, "row groups", len(file.RowGroups()), 1)
	r.requireLanded(ids(0, 400))
	r.requireAudit()
	r.requireDeep(401)
	name := strings.TrimPrefix(pathOf(table.files(r)[0].Path), r.sink+"/")
	r.requireFate("0@3", "landed", name, 2)

	merged[10]++
	r.must(os.WriteFile(filepath.Join(r.sink, name), merged, 0o600))
	r.failsDeep(1, name, "has been altered")
	r.produce(0, 400, 401)
	r.run()
	r.weir(3, "compact", "JOB").says(name, "has changed since")
	r.must(os.Remove(filepath.Join(r.sink, name)))
	r.weir(3, "audit", "JOB").says(name + " is missing")
}

func TestIcebergGrowsColumnsAndReplaysRejects(t *testing.T) {
	r := icebergRig(t, 1, "sink.path", `"{city}/{time:yyyy-MM}"`, "format.columns", "{id: long, city: int}", "format.new_fields", "add")
	at := fmt.Sprint(`"t":`, epoch.UnixMilli())
	r.kafka.Produce(r.topic, 0, `{"id":0,"city":1,"a":{"x":1},"l":[{"p":1}],`+at+`}`, `{"id":"one",`+at+`}`)
	r.run()
	r.kafka.Produce(r.topic, 0, `{"id":2,"a":{"y":"s"},"l":[{"q":true}],"_event_time":"soon",`+at+`}`)
	r.weir(0, "run", "JOB", "--to", "latest").says("added columns", "a.y", "l.element.q")
	table := r.table()
	equal(r, "schemas", len(table.Schemas), 2)
	r.requireText(fmt.Sprint(table.files(r)), "/data/city=1/_event_time_month=2025-03/", "/data/city=null/")
	r.set("format.columns", "{id: {type: long, from: none}, city: int}")
	r.weir(0, "rejects", "replay", "JOB", "--dry-run")
	equal(r, "schemas after a dry run", len(r.table().Schemas), 2)
	equal(r, "replayed", r.replay().Landed, 1)
	r.requireLanded([]int{0, 0, 2})
	r.requireAudit()
}

func TestIcebergGivesEachTopicATable(t *testing.T) {
	r := embeddedRig(t)
	for i, topic := range []string{"Shop.Carts", "shop.carts", "other"} {
		r.kafka.CreateTopic(topic, 1)
		r.kafka.Produce(topic, 0, event(i))
	}
	r.set("source.pattern", "'.*'", "sink.url", "iceberg:"+r.sink, "sink.catalog", "sqlite:"+filepath.Join(r.dir, "catalog.db"))
	r.run()
	r.weir(0, "audit", "JOB").says("holds for 3 records")
	for table, want := range map[string][]int{"weir.shop_carts": {0, 1}, "weir.other": {2}} {
		r.set("sink.table", table)
		r.requireLanded(want)
	}
}

func TestIcebergTakesAnAggregatesResults(t *testing.T) {
	type result struct {
		N int64 `parquet:"n,optional"`
	}
	r := icebergRig(t, 1, "aggregate", "{window: 1h, measures: {n: count()}}")
	r.produce(0, 0, 120)
	r.run()
	equal(r, "windows", fmt.Sprint(tableRows[result](r)), "[{50} {50} {20}]")
	equal(r, "partitions", fmt.Sprint(r.table().Specs), "[{[{window_start_hour hour}]}]")
	equal(r, "the watermark", r.table().head().Summary["weir.watermark"], "2025-03-01T11:00:00Z")
	r.requireAudited(counts{Read: 120, Landed: 120})

	// Another job may land the same topic in the same warehouse, if its table is another.
	r.set("name", "batches", "sink.table", "lake.batches", "sink.path", `""`, "aggregate", "{window: batch, measures: {n: count()}}")
	r.run()
	r.runInSteps(120, 130, 10)
	equal(r, "the compaction", r.compact(), compaction{Merged: 2, New: 1})
	equal(r, "batches", fmt.Sprint(tableRows[result](r)), "[{120} {10}]")
	r.requireAudited(counts{Read: 130, Landed: 130})
}

func TestIcebergWatermarkWaitsForALaggingPartition(t *testing.T) {
	r := icebergRig(t, 2)
	r.kafka.Produce(r.topic, 0, eventAt(0, after(5)))
	r.kafka.Produce(r.topic, 1, eventAt(1, after(1)), eventAt(2, after(2)))
	watermark := func() string { return r.table().head().Summary["weir.watermark"] }
	r.run("--to", "1")
	equal(r, "while a record waits", watermark(), after(1).Format(time.RFC3339))
	r.run()
	equal(r, "once none does", watermark(), after(5).Format(time.RFC3339))
	before := len(r.table().Snapshots)
	r.run()
	equal(r, "snapshots after an idle run", len(r.table().Snapshots), before)
}

func TestIcebergIsSharedWithAnotherWriterAndACompaction(t *testing.T) {
	r := icebergRig(t, 1, "commit.every", "20ms")
	catalog := r.startCatalog()
	other := r.sibling()
	r.runInSteps(0, 10, 10)
	catalog.alter(func(table object) { table["properties"].(object)["commit.manifest.min-count-to-merge"] = "4" })
	ours, theirs := r.follow(), other.follow()
	const rounds = 12
	for round := range rounds {
		r.produce(0, 10+round*20, 20+round*20)
		other.produce(0, 20+round*20, 30+round*20)
		if round%3 == 2 {
			r.compact("--keep", "0s")
		}
		time.Sleep(20 * time.Millisecond)
	}
	r.awaitLanded(ids(0, 10+rounds*20))
	ours.stop()
	theirs.stop()
	equal(r, "small manifests are merged", len(r.table().manifests(r)) <= 6, true)
	r.requireDeep(10 + rounds*10)
	other.requireDeep(rounds * 10)
}

func TestIcebergTwoProcessesAtOnce(t *testing.T) {
	r := embeddedRig(t)
	r.intoIceberg()
	twoProcessesAtOnce(r)
}

func TestIcebergRefusesWhatItCannotLandIn(t *testing.T) {
	column := func(table object) object { return table["schemas"].([]any)[0].(object)["fields"].([]any)[0].(object) }
	for name, c := range map[string]struct {
		status int
		spoil  func(table object)
	}{
		"its column id is string, and the job's is long": {1, func(table object) { column(table)["type"] = "string" }},
		"its column id is required":                      {1, func(table object) { column(table)["required"] = true }},
		"has format version 3":                           {1, func(table object) { table["format-version"] = 3 }},
		"lies outside the warehouse":                     {1, func(table object) { table["location"] = "s3://elsewhere/t" }},
		"partitioned by zorder of the column id": {1, func(table object) {
			table["partition-specs"] = []any{object{"fields": []any{object{"source-id": 1, "field-id": 1000, "name": "z", "transform": "zorder"}}}}
		}},
		"was dropped and made again":  {3, func(table object) { table["table-uuid"] = "another" }},
		"has lost commit":             {3, func(table object) { clear(table["properties"].(object)) }},
		"is missing from the catalog": {3, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := icebergRig(t, 1, "format.columns", "{id: long}")
			catalog := r.startCatalog()
			r.runInSteps(0, 10, 10)
			if c.spoil == nil {
				catalog.alter(func(object) { clear(catalog.tables) })
			} else {
				catalog.alter(c.spoil)
			}
			r.produce(0, 10, 20)
			r.weir(c.status, "check", "JOB").says(r.tableName(), name)
			r.weir(c.status, "run", "JOB", "--to", "latest").says(r.tableName(), name)
			equal(r, "files", r.table().countStored(".parquet"), 1)
		})
	}
}

func TestIcebergRefusesAnotherLedgerOrJob(t *testing.T) {
	r := icebergRig(t, 1)
	r.startCatalog()
	r.runInSteps(0, 10, 10)
	r.exec(fmt.Sprintf("VACUUM INTO '%s/older.db'", r.dir))
	r.runInSteps(10, 20, 10)
	r.set("name", "renamed")
	r.weir(3, "run", "JOB").says("would land it there twice")
	r.set("name", "")
	// The table itself refuses them, even without the markers.
	r.must(os.RemoveAll(filepath.Join(r.sink, "_weir")))
	r.set("ledger", "sqlite:older.db")
	r.weir(3, "run", "JOB").says(r.tableName(), "older copy")
	r.loseLedger()
	r.weir(3, "run", "JOB").says(r.tableName(), "under another ledger")
	r.requireLanded(ids(0, 20))
}

func TestIcebergNamesAColumnThatItCannotPartitionBy(t *testing.T) {
	r := icebergRig(t, 1, "format.columns", "{id: double}", "sink.path", `"{id}"`)
	r.produce(0, 0, 1)
	r.weir(1, "check", "JOB").says("partitioned by identity of the column id", "double")
	r.set("format.columns", "", "sink.path", `"{city}"`)
	r.weir(2, "run", "JOB", "--to", "latest").says("sink.path uses {city}", "format.columns")
	equal(r, "files", len(r.visible()), 0)
}

func TestIcebergAuditNamesARollback(t *testing.T) {
	r := icebergRig(t, 1)
	catalog := r.startCatalog()
	r.runInSteps(0, 20, 10)
	first := r.table().Snapshots[0].ID
	catalog.alter(func(table object) { table["current-snapshot-id"] = first })
	r.weir(3, "audit", "JOB").says("rolled back", "offsets 10-19")
}

func TestIcebergJobMovesToAnotherTable(t *testing.T) {
	r := icebergRig(t, 1)
	r.runInSteps(0, 10, 10)
	r.set("sink.table", "lake.next")
	r.weir(3, "run", "JOB").says("weir apply")
	r.weir(0, "apply", "JOB", "--execute")
	r.runInSteps(10, 20, 10)
	r.requireLanded(ids(10, 20))
	r.weir(0, "audit", "JOB")
	equal(r, "tables in the warehouse", len(r.files(func(name string) bool { return strings.HasPrefix(name, "_weir/tables/") })), 2)
}
