package e2e_test

import (
	"bytes"
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro/ocf"
)

// intoIceberg makes the rig's sink a warehouse, with a table that no other test has.
func (r *rig) intoIceberg(settings ...string) {
	r.set("sink.url", "iceberg:"+r.sink, "sink.table", fmt.Sprintf("lake.t%x", crc32.ChecksumIEEE([]byte(r.sink))))
	r.set(settings...)
}

func (r *rig) onIceberg() bool { return strings.HasPrefix(r.settings["sink.url"], "iceberg:") }

func (r *rig) tableName() string { return r.settings["sink.table"] }

type icebergSnapshot struct {
	ID           int64  `json:"snapshot-id"`
	ManifestList string `json:"manifest-list"`
	Summary      map[string]string
}

type icebergTable struct {
	Current   int64 `json:"current-snapshot-id"`
	Snapshots []icebergSnapshot
	Schemas   []json.RawMessage
	Specs     []struct {
		Fields []struct{ Name, Transform string }
	} `json:"partition-specs"`

	stored map[string][]byte // the files in its directory, by their locations' paths; nil until they are read
}

type icebergFile struct {
	Path      string
	Rows      int64
	Partition object
}

// table reads the rig's table with nothing of Weir's, nor of the library that it uses. It is empty if there is none.
func (r *rig) table() (t icebergTable) {
	r.Helper()
	namespace, name, _ := strings.Cut(r.tableName(), ".")
	var current string
	if catalog := r.settings["sink.catalog"]; strings.HasPrefix(catalog, "http") {
		response, err := http.Get(catalog + "/v1/namespaces/" + namespace + "/tables/" + name)
		r.must(err)
		defer response.Body.Close()
		r.must(json.NewDecoder(response.Body).Decode(&struct{ Metadata *icebergTable }{&t}))
	} else {
		listed := *r
		listed.ledger = cmp.Or(catalog, r.settings["ledger"])
		db := listed.connect()
		defer db.Close()
		err := db.QueryRow(fmt.Sprintf("SELECT metadata_location FROM iceberg_tables WHERE table_namespace = '%s' AND table_name = '%s'", namespace, name)).Scan(&current)
		if err != nil && !errors.Is(err, sql.ErrNoRows) && !strings.Contains(err.Error(), "iceberg_tables") {
			r.Fatal(err)
		}
	}
	t.stored = map[string][]byte{}
	r.files(func(path string) bool {
		if strings.HasPrefix(path, namespace+"/"+name+"/") {
			t.stored[pathOf(r.sink)+"/"+path] = nil
		}
		return false
	})
	if current != "" {
		r.must(json.Unmarshal(t.read(r, current), &t))
	}
	return t
}

func pathOf(location string) string {
	u, _ := url.Parse(location)
	return u.Path
}

// fetch reads only what the table names, since other files may be half written.
func (t icebergTable) fetch(r *rig, locations ...string) {
	wanted := map[string]bool{}
	for _, location := range locations {
		wanted[pathOf(location)] = true
	}
	for path, content := range r.files(func(path string) bool { return wanted[pathOf(r.sink)+"/"+path] }) {
		t.stored[pathOf(r.sink)+"/"+path] = content
	}
}

func (t icebergTable) read(r *rig, location string) []byte {
	r.Helper()
	if t.stored[pathOf(location)] == nil {
		t.fetch(r, location)
	}
	content := t.stored[pathOf(location)]
	if content == nil {
		r.Fatalf("the table needs %s, which is missing", location)
	}
	return content
}

func avroRecords(r *rig, content []byte) (all []object) {
	r.Helper()
	reader, err := ocf.NewReader(bytes.NewReader(content))
	r.must(err)
	defer reader.Close()
	for {
		var one object
		err := reader.Decode(&one)
		if errors.Is(err, io.EOF) {
			return all
		}
		r.must(err)
		all = append(all, one)
	}
}

func (t icebergTable) head() (head icebergSnapshot) {
	if i := slices.IndexFunc(t.Snapshots, func(s icebergSnapshot) bool { return s.ID == t.Current }); i >= 0 {
		head = t.Snapshots[i]
	}
	return head
}

func (t icebergTable) manifests(r *rig) (paths []string) {
	if t.head().ID == 0 {
		return nil
	}
	for _, m := range avroRecords(r, t.read(r, t.head().ManifestList)) {
		paths = append(paths, m["manifest_path"].(string))
	}
	return paths
}

func (t icebergTable) files(r *rig) (files []icebergFile) {
	const deleted = 2
	manifests := t.manifests(r)
	t.fetch(r, manifests...)
	for _, manifest := range manifests {
		for _, entry := range avroRecords(r, t.read(r, manifest)) {
			if f := entry["data_file"].(object); entry["status"] != int32(deleted) {
				files = append(files, icebergFile{f["file_path"].(string), f["record_count"].(int64), f["partition"].(object)})
			}
		}
	}
	return files
}

// countStored counts the files in the table's directory that end so, whether or not it lists them.
func (t icebergTable) countStored(ending string) (n int) {
	for path := range t.stored {
		if strings.HasSuffix(path, ending) {
			n++
		}
	}
	return n
}

func tableRows[T any](r *rig) (all []T) {
	r.Helper()
	t := r.table()
	files := t.files(r)
	var locations []string
	for _, f := range files {
		locations = append(locations, f.Path)
	}
	t.fetch(r, locations...)
	for _, f := range files {
		content := t.read(r, f.Path)
		rows, err := parquet.Read[T](bytes.NewReader(content), int64(len(content)))
		r.must(err)
		equal(r, "rows in "+f.Path, int64(len(rows)), f.Rows)
		all = append(all, rows...)
	}
	return all
}

func (r *rig) landedInTable() (all []int) {
	r.Helper()
	for _, row := range tableRows[struct {
		ID int64 `parquet:"id,optional"`
	}](r) {
		all = append(all, int(row.ID))
	}
	slices.Sort(all)
	return all
}

type compaction struct {
	Merged  int `json:"merged_files"`
	New     int `json:"new_files"`
	Skipped int `json:"skipped_files"`
	Deleted int `json:"deleted_files"`
}

func (r *rig) compact(args ...string) compaction {
	r.Helper()
	return reportOf[struct{ Tables []compaction }](r.weir(0, append([]string{"compact", "JOB", "--json"}, args...)...)).Tables[0]
}
