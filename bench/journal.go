package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// readJournal returns the good runs of a file that has one on each line. A missing file has none.
func readJournal(path string) (results, error) {
	found := results{}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return found, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	for lines := json.NewDecoder(file); lines.More(); {
		var r run
		if err := lines.Decode(&r); err != nil {
			return nil, fmt.Errorf("%s is not a journal: %w", path, err)
		}
		if r.Failure == "" {
			found.add(r)
		}
	}
	return found, nil
}

// addToJournal does nothing if there is no path.
func addToJournal(path string, r run) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(r), file.Sync(), file.Close())
}
