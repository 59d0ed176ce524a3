package release_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro/ocf"
)

type row struct {
	ID int64 `json:"id" parquet:"id,optional"`
}

// requireOutput checks that a job's sink holds each of the first events exactly once.
func requireOutput(t *testing.T, job string, events, rejects int) {
	var ids, baskets []int
	for id := range events {
		ids, baskets = append(ids, id), append(baskets, basketOf(id))
	}
	hours := filepath.Join(home, job, topic, "dt=*", "hour=*")
	switch job {
	case "lines":
		same(t, "ids", idsOf(readLines[row](t, glob(t, hours+"/*.jsonl"))), ids)
	case "merged":
		same(t, "ids", idsOf(readParquet(t, glob(t, hours+"/*.parquet"))), ids)
	case "iceberg":
		same(t, "ids", idsOf(readParquet(t, icebergFiles(t))), ids)
	case "deduped":
		slices.Sort(baskets)
		same(t, "baskets", query[int](t, "shop.db", "SELECT basket FROM baskets ORDER BY basket"), slices.Compact(baskets))
	case "aggregated":
		same(t, "windows", query[string](t, "shop.db", "SELECT format('%s %d %d %d', city, events, total, buyers) FROM hours ORDER BY window_start, city"), windowsOf(ids))
	default:
		t.Fatalf("nothing reads the output of job %s", job)
	}
	if job == "lines" || job == "merged" {
		seals, kept := glob(t, hours+"/_SUCCESS"), readLines[struct{}](t, glob(t, filepath.Join(home, job, "_rejected/*.rejects")))
		same(t, "seals and rejects", []int{len(seals), len(kept)}, []int{(events + 59) / 60, rejects})
	}
}

func windowsOf(ids []int) (windows []string) {
	for hour := range slices.Chunk(ids, 60) {
		for i, city := range cities {
			events, total := 0, 0
			for _, id := range hour {
				if id%2 == i {
					events, total = events+1, total+id
				}
			}
			windows = append(windows, fmt.Sprintf("%s %d %d %d", city, events, total, buyers))
		}
	}
	return windows
}

func same[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if must(t, err); len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return paths
}

func idsOf(rows []row) (ids []int) {
	for _, r := range rows {
		ids = append(ids, int(r.ID))
	}
	slices.Sort(ids)
	return ids
}

func query[T any](t *testing.T, database, statement string) (values []T) {
	db, err := sql.Open("sqlite", filepath.Join(home, database))
	must(t, err)
	defer db.Close()
	rows, err := db.Query(statement)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		var value T
		must(t, rows.Scan(&value))
		values = append(values, value)
	}
	must(t, rows.Err())
	return values
}

// open takes a path or a file's URL.
func open(t *testing.T, location string) *os.File {
	file, err := os.Open(strings.TrimPrefix(location, "file:"))
	must(t, err)
	t.Cleanup(func() { file.Close() })
	return file
}

func decodeAll[T any](t *testing.T, decode func(any) error) (all []T) {
	for {
		var one T
		err := decode(&one)
		if errors.Is(err, io.EOF) {
			return all
		}
		must(t, err)
		all = append(all, one)
	}
}

func readLines[T any](t *testing.T, paths []string) (all []T) {
	for _, path := range paths {
		all = append(all, decodeAll[T](t, json.NewDecoder(open(t, path)).Decode)...)
	}
	return all
}

func readParquet(t *testing.T, locations []string) (all []row) {
	for _, location := range locations {
		rows, err := parquet.ReadFile[row](strings.TrimPrefix(location, "file:"))
		must(t, err)
		all = append(all, rows...)
	}
	return all
}

func readAvro(t *testing.T, location string) []map[string]any {
	reader, err := ocf.NewReader(open(t, location))
	must(t, err)
	defer reader.Close()
	return decodeAll[map[string]any](t, reader.Decode)
}

// icebergFiles lists the data files of the table's current snapshot.
func icebergFiles(t *testing.T) (locations []string) {
	const deleted = int32(2)
	table := readLines[struct {
		Current   int64 `json:"current-snapshot-id"`
		Snapshots []struct {
			ID        int64  `json:"snapshot-id"`
			Manifests string `json:"manifest-list"`
		}
	}](t, query[string](t, "ledger.db", "SELECT metadata_location FROM iceberg_tables"))[0]
	for _, snapshot := range table.Snapshots {
		if snapshot.ID != table.Current {
			continue
		}
		for _, manifest := range readAvro(t, snapshot.Manifests) {
			for _, entry := range readAvro(t, manifest["manifest_path"].(string)) {
				if entry["status"] != deleted {
					locations = append(locations, entry["data_file"].(map[string]any)["file_path"].(string))
				}
			}
		}
	}
	return locations
}
