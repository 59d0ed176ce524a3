package e2e_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/colinmarc/hdfs/v2"
)

// files reads every file under the sink's root that wanted accepts, by its path below the root.
// Weir's private files are only listed.
func (r *rig) files(wanted func(name string) bool) map[string][]byte {
	r.Helper()
	if strings.HasPrefix(r.sink, "s3://") {
		return r.objects(wanted)
	}
	root, walk, read := r.sink, filepath.Walk, os.ReadFile
	if u, _ := url.Parse(r.sink); u.Scheme == "hdfs" {
		me, err := user.Current()
		r.must(err)
		client, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{u.Host}, User: me.Username})
		r.must(err)
		defer client.Close()
		root, walk, read = u.Path, client.Walk, client.ReadFile
	}
	found := map[string][]byte{}
	r.must(walk(root, func(path string, info fs.FileInfo, err error) error {
		if name := strings.TrimPrefix(path, root+"/"); err == nil && !info.IsDir() && wanted(name) {
			if found[name] = nil; !strings.HasPrefix(name, "_weir/") { // a file there may be half written
				found[name], err = read(path)
			}
		}
		if errors.Is(err, fs.ErrNotExist) { // a running job moves its own files
			return nil
		}
		return err
	}))
	return found
}

// visible returns the files that Hive or Spark would read.
func (r *rig) visible() map[string][]byte {
	return r.files(func(name string) bool { return !strings.Contains("/"+name, "/_") })
}

func (r *rig) visibleNames() []string { return slices.Sorted(maps.Keys(r.visible())) }

func (r *rig) stagedFiles() map[string][]byte {
	return r.files(func(name string) bool { return strings.HasPrefix(name, "_weir/staging/") })
}

func (r *rig) staged() int { return len(r.stagedFiles()) }

func jsonLines[T any](r *rig, files map[string][]byte) []T {
	r.Helper()
	var all []T
	for name, content := range files {
		if !bytes.HasSuffix(content, []byte("\n")) {
			r.Fatalf("%s is empty, or cut short", name)
		}
		for line := range bytes.Lines(content) {
			var value T
			if err := json.Unmarshal(line, &value); err != nil {
				r.Fatalf("%s: %v", name, err)
			}
			all = append(all, value)
		}
	}
	return all
}

// landed returns the ids of the visible events, sorted.
func (r *rig) landed() []int {
	r.Helper()
	if r.onIceberg() {
		return r.landedInTable()
	}
	var all []int
	for _, e := range jsonLines[struct{ ID int }](r, r.visible()) {
		all = append(all, e.ID)
	}
	slices.Sort(all)
	return all
}

type reject struct {
	Topic             string
	Partition, Offset int
	Reason            string
	Key               []byte `json:"key_base64"`
	Value             []byte `json:"value_base64"`
}

func (r *rig) rejects() []reject {
	r.Helper()
	all := jsonLines[reject](r, r.files(func(name string) bool {
		return strings.HasPrefix(name, "_rejected/") && strings.HasSuffix(name, ".rejects")
	}))
	slices.SortFunc(all, func(a, b reject) int { return a.Offset - b.Offset })
	return all
}

func (r *rig) requireLanded(want []int) {
	r.Helper()
	got := r.landed()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			r.Fatalf("%d events landed, and %d should have; in order, id %d stands where %d should", len(got), len(want), got[i], want[i])
		}
	}
	equal(r, "events landed", len(got), len(want))
}

func (r *rig) awaitLanded(want []int) {
	r.Helper()
	r.await("the events to land", func() bool { return len(r.landed()) >= len(want) })
	r.requireLanded(want)
}
