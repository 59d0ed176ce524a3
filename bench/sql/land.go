package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/weir/weir/bench/must"
	"github.com/weir/weir/internal/workload"
)

var topics = map[int64]string{}

// topicOf loads the events once for each number of them.
func topicOf(records int64) string {
	if topics[records] == "" {
		topics[records] = fmt.Sprint("events-", records, "-", os.Getpid())
		run(exec.Command("load", os.Getenv("WEIR_TEST_KAFKA"), topics[records], "events", strconv.FormatInt(records, 10)))
	}
	return topics[records]
}

func run(command *exec.Cmd) []byte {
	var complaints strings.Builder
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		log.Fatalf("%s: %v\n%s", command, err, &complaints)
	}
	return output
}

type cost struct {
	cpu, wall time.Duration // cpu is Weir's own
	peak      int64         // bytes, on Linux
}

// land runs the job of the main benchmark, with sections in place of its sink and ledger.
func land(s space, records int64, sections string) cost {
	reading, _, _ := strings.Cut(string(must.Get(os.ReadFile("bench/contenders/weir/events.yaml"))), "sink:")
	job := filepath.Join(s.Dir, "events.yaml")
	must.Do(os.WriteFile(job, []byte(reading+sections), 0o600))
	command := exec.Command("weir", "run", job, "--to", "latest", "--json")
	command.Env = append(os.Environ(), "BROKERS="+os.Getenv("WEIR_TEST_KAFKA"), "TOPIC="+topicOf(records))
	syscall.Sync() // or the last step's writes would compete with this one
	start := time.Now()
	var summary struct{ Landed int64 }
	if must.Do(json.Unmarshal(run(command), &summary)); summary.Landed != records {
		log.Fatalf("%d of %d records landed", summary.Landed, records)
	}
	state := command.ProcessState
	return cost{state.UserTime() + state.SystemTime(), time.Since(start), state.SysUsage().(*syscall.Rusage).Maxrss * 1024}
}

// writeRows writes the events as both COPY and LOAD DATA read them, and returns the file's name.
func writeRows(records int64) string {
	file := must.Get(os.CreateTemp("", "weir-bench-rows"))
	w, stream, escape := bufio.NewWriter(file), workload.Benchmark(records), strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`)
	for id := range records {
		var text struct{ UUID, URL string }
		e := stream.Event(id)
		must.Do(json.Unmarshal(e.Append(nil), &text))
		ok := map[bool]int{true: 1}[e.Status < 400]
		fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%s\t%s\t%s\t%d\t%d\t%d\t%g\t%d\n", e.ID, time.UnixMilli(e.CreateTime).UTC().Format("2006-01-02 15:04:05.999"),
			e.Kind, e.Country, text.UUID, escape.Replace(text.URL), escape.Replace(e.Agent), e.UserID, e.Status, e.Bytes, float64(e.Cents)/100, ok)
	}
	must.Do(w.Flush())
	must.Do(file.Close())
	return file.Name()
}
