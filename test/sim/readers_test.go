package sim_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro/ocf"

	"github.com/weir/weir/internal/record"
)

// recordsOf returns the serial numbers in a file. It uses none of Weir's readers.
func (w *world) recordsOf(name string, f *file) []int {
	if f == nil {
		return nil
	}
	if f.records != nil {
		return f.records
	}
	if path.Ext(name) == ".parquet" {
		rows, err := parquet.Read[struct {
			N int64 `parquet:"n,optional"`
		}](bytes.NewReader(f.content), int64(len(f.content)))
		w.must(err)
		for _, row := range rows {
			f.records = append(f.records, int(row.N))
		}
		return f.records
	}
	for line := range bytes.Lines(f.content) {
		var row struct {
			N, Offset int64
			Partition int32
		}
		w.must(json.Unmarshal(line, &row))
		if path.Ext(name) == ".rejects" {
			row.N = int64(w.logs[record.Partition{Topic: "a", Number: row.Partition}].within(record.Span{First: row.Offset, Next: row.Offset + 1})[0].serial)
		} else if w.story.inferred {
			w.checkTypes(line)
		}
		f.records = append(f.records, int(row.N))
	}
	return f.records
}

// checkTypes requires that each inferred field has one type, whoever wrote it.
func (w *world) checkTypes(line []byte) {
	var row map[string]json.RawMessage
	w.must(json.Unmarshal(line, &row))
	for field, value := range row {
		kind := "number"
		if value[0] == '"' {
			kind = "text"
		}
		if field[0] != 'f' || string(value) == "null" {
			continue
		}
		if known := w.fieldTypes[field]; known != "" && known != kind {
			w.violate(inconsistent, "the field %s is a number in some files and text in others", field)
		}
		w.fieldTypes[field] = kind
	}
}

func (w *world) content(location string) []byte {
	f, err := w.disk.find(nameOf(location))
	if err != nil {
		w.violate(lost, "the table needs %s", location)
	}
	return f.content
}

func nameOf(location string) string {
	_, name, _ := strings.Cut(location, root+"/")
	return name
}

// tableFiles lists the files in the Iceberg table's current snapshot.
func (w *world) tableFiles() []string {
	var location string
	if !w.story.iceberg || w.database.QueryRow("SELECT metadata_location FROM iceberg_tables").Scan(&location) != nil {
		return nil // there is no table yet; the check at the end would notice if it never came
	}
	if location == w.table {
		return w.listed
	}
	type snapshot struct {
		ID   int64  `json:"snapshot-id"`
		List string `json:"manifest-list"`
	}
	var table struct {
		Current   int64 `json:"current-snapshot-id"`
		Snapshots []snapshot
	}
	w.must(json.Unmarshal(w.content(location), &table))
	w.table, w.listed = location, nil
	head := slices.IndexFunc(table.Snapshots, func(s snapshot) bool { return s.ID == table.Current })
	if head < 0 {
		return nil
	}
	for _, manifest := range w.avroRecords(table.Snapshots[head].List) {
		for _, entry := range w.avroRecords(manifest.Path) {
			if entry.Status != deletedEntry {
				w.listed = append(w.listed, nameOf(entry.File.Path))
			}
		}
	}
	return w.listed
}

const deletedEntry = 2

// listing is a record of a manifest list or of a manifest.
type listing struct {
	Path   string `json:"manifest_path"`
	Status int32  `json:"status"`
	File   struct {
		Path string `json:"file_path"`
	} `json:"data_file"`
}

func (w *world) avroRecords(location string) []listing {
	if known, read := w.listings[location]; read || w.content(location) == nil {
		return known
	}
	reader, err := ocf.NewReader(bytes.NewReader(w.content(location)))
	w.must(err)
	defer reader.Close()
	for {
		var fields map[string]any
		err := reader.Decode(&fields)
		if errors.Is(err, io.EOF) {
			return w.listings[location]
		}
		w.must(err)
		var l listing
		text, err := json.Marshal(fields)
		w.must(errors.Join(err, json.Unmarshal(text, &l)))
		w.listings[location] = append(w.listings[location], l)
	}
}
