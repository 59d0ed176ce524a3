package server

import (
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/weir/weir/internal/job"
)

// file is a job file's text, or why it cannot be read.
type file struct {
	text string
	err  error
}

// folder is the job files in a directory. It compares their texts, since times and events miss a ConfigMap's swap of links.
type folder struct {
	dir      string
	files    map[string]file // by path
	glimpsed map[string]file // at the last scan
}

// scan takes in a change once it has seen it twice, so that a file that is being saved does not count.
func (f *folder) scan() error {
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return err
	}
	now := map[string]file{}
	for _, entry := range entries {
		path, ending := filepath.Join(f.dir, entry.Name()), strings.ToLower(filepath.Ext(entry.Name()))
		if strings.HasPrefix(entry.Name(), ".") || ending != ".yaml" && ending != ".yml" {
			continue
		}
		if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() { // reading a pipe would hold up every scan
			text, err := job.Read(path)
			now[path] = file{string(text), err}
		}
	}
	if f.files == nil {
		f.files = maps.Clone(now)
	}
	for path, found := range now {
		if before, seen := f.glimpsed[path]; seen && before.text == found.text {
			f.files[path] = found
		}
	}
	maps.DeleteFunc(f.files, func(path string, _ file) bool {
		_, present := now[path]
		_, seen := f.glimpsed[path]
		return !present && !seen
	})
	f.glimpsed = now
	return nil
}
