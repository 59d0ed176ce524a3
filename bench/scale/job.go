//go:build linux

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/weir/weir/bench/must"
	"github.com/weir/weir/bench/scratch"
)

const local, onHDFS = "Local", "HDFS"

// settings are where a job differs from Weir's defaults.
type settings struct {
	ledger        *scratch.Kind
	store, format string
	source        string // further keys of that section, each after a comma
	commit        string
}

// job has the columns of the main benchmark, and a ledger and a sink of its own.
type job struct {
	*scratch.Space
	file, root  string
	text        string       // of the file, less its commit section
	environment []string     // of its workers
	hdfs        *hdfs.Client // nil for local files
}

func newJob(from *feed, s settings) *job {
	j := &job{Space: must.Get(s.ledger.New())}
	j.file, j.root = filepath.Join(j.Dir, "scale.yaml"), filepath.Join(j.Dir, "lake")
	sink := j.root
	if s.store == onHDFS {
		namenode := must.Get(url.Parse(os.Getenv("WEIR_TEST_HDFS")))
		j.hdfs = must.Get(hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{namenode.Host}, User: must.Get(user.Current()).Username}))
		sink = namenode.JoinPath(j.root).String()
	}
	events := string(must.Get(os.ReadFile("bench/contenders/weir/events.yaml")))
	j.text = events[strings.Index(events, "format:"):strings.Index(events, "sink:")] + fmt.Sprintf(
		"source: {brokers: '%s', pattern: '%s'%s}\nsink: {url: '%s', format: %s}\nledger: '%s'\n",
		os.Getenv("WEIR_TEST_KAFKA"), from.pattern, s.source, sink, s.format, j.URL)
	j.setCommit(s.commit)
	return j
}

func (j *job) setCommit(keys string) {
	must.Do(os.WriteFile(j.file, []byte(j.text+"commit: {"+keys+"}\n"), 0o600))
}

func (j *job) drop() {
	if j.hdfs != nil {
		must.Do(j.hdfs.RemoveAll(j.Dir))
		must.Do(j.hdfs.Close())
	}
	must.Do(j.Drop())
}

// weir runs a command on the job, which must succeed, and returns how long it took.
func (j *job) weir(command string, flags ...string) time.Duration {
	cmd, start := exec.Command("weir", append([]string{command, j.file}, flags...)...), time.Now()
	if output, err := cmd.CombinedOutput(); err != nil {
		log.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return time.Since(start)
}

func (j *job) ask(query string) (number int64) {
	must.Do(j.DB.QueryRow(query).Scan(&number))
	return number
}

// contents returns the data files that a reader of the sink sees, and the bytes that Weir keeps there for itself.
func (j *job) contents() (visible, ownBytes int64) {
	walk := filepath.Walk
	if j.hdfs != nil {
		walk = j.hdfs.Walk
	}
	must.Do(walk(j.root, func(path string, info fs.FileInfo, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist): // a running worker has moved it
			return nil
		case err != nil || info.IsDir():
		case strings.HasPrefix(path, j.root+"/_weir/"):
			ownBytes += info.Size()
		case !strings.HasPrefix(info.Name(), "_"):
			visible++
		}
		return err
	}))
	return visible, ownBytes
}
