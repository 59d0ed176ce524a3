//go:build linux

package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/weir/weir/bench/must"
	"github.com/weir/weir/bench/scratch"
	"github.com/weir/weir/internal/workload"
	"github.com/weir/weir/test/faults/proxy"
)

const recordsPerJob, troubledPrefix = 100_000, "troubled-"

// measureJobs has one weir serve land the same backlog for each of many jobs, alone and beside some that are in trouble.
func measureJobs() {
	topic := newFeed(1, 4)
	topic.send(workload.Benchmark(recordsPerJob))
	printHeader("Jobs", "Beside", "Seconds", "Peak MB", "Descriptors")
	for _, c := range []struct {
		jobs     int
		troubled bool
	}{{50, false}, {50, true}, {50, false}, {50, true}, {64, false}} {
		model := newJob(topic, settings{ledger: scratch.Postgres, store: local, format: "parquet"})
		dir, beside, strike := filepath.Join(model.Dir, "jobs"), "Nothing", func() {}
		must.Do(os.Mkdir(dir, 0o700))
		save := func(name, text string) { must.Do(os.WriteFile(filepath.Join(dir, name+".yaml"), []byte(text), 0o600)) }
		for i := range c.jobs {
			save(fmt.Sprint(i), strings.Replace(model.text, model.root, fmt.Sprint(model.root, i), 1)+"commit: {every: 2s}")
		}
		var wire proxy.Proxy
		if c.troubled {
			database := must.Get(url.Parse(fmt.Sprint(model.URL)))
			database.Host = must.Get(wire.Forward("127.0.0.1:0", database.Host))
			save(troubledPrefix+"file", "source: [")
			save(troubledPrefix+"sink", fmt.Sprintf("source: {brokers: '%s', topics: %s, max_rate: 100}\nsink: {url: '%s', table: events}\ncommit: {every: 200ms}",
				os.Getenv("WEIR_TEST_KAFKA"), topic.topics[0], database))
			beside, strike = "A broken file, and a sink that dies", func() { wire.Silence(); wire.Refuse() }
		}
		w := startWorker(nil, 4096, "serve", dir, "--listen", "0")
		used, struck := w.watch(), !c.troubled
		for healthy := int64(0); healthy < int64(c.jobs)*recordsPerJob || !struck; {
			line := w.awaitMessage("committed")
			if !line.troubled() {
				healthy += line.Landed
			} else if !struck {
				strike()
				struck = true
			}
		}
		took := time.Since(w.started)
		w.kill()
		peak := <-used
		printRow(fmt.Sprint(c.jobs), beside, fmt.Sprintf("%.1f", took.Seconds()), fmt.Sprint(peak.megabytes), fmt.Sprint(peak.descriptors))
		wire.Close()
		model.drop()
	}
}

func (l logLine) troubled() bool { return strings.HasPrefix(l.JobFile, troubledPrefix) }
