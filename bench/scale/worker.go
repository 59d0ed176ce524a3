//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"github.com/weir/weir/bench/must"
)

const (
	descriptorLimit = 256
	patience        = 5 * time.Minute // only ends a run that would hang
)

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// worker is a run under the limit on descriptors.
type worker struct {
	cmd     *exec.Cmd
	started time.Time
	lines   chan logLine
	landed  int64 // by the lines that await has seen
}

type logLine struct {
	Time       time.Time
	Level, Msg string
	Landed     int64
	JobFile    string `json:"job_file"`
	text       string
}

// requireCalm fails at any warning, since Weir waits out a lack of descriptors with one.
func (l logLine) requireCalm() {
	if l.Level != "INFO" && !l.troubled() {
		log.Fatalf("the worker is in trouble: %s", l.text)
	}
}

func (j *job) start(flags ...string) *worker {
	return startWorker(j.environment, descriptorLimit, append([]string{"run", j.file}, flags...)...)
}

func startWorker(environment []string, descriptors int, args ...string) *worker {
	script := fmt.Sprintf(`ulimit -n %d && exec weir --log-format json "$@"`, descriptors)
	w := &worker{cmd: exec.Command("sh", append([]string{"-c", script, "sh"}, args...)...), lines: make(chan logLine, 1<<16)}
	w.cmd.Env = append(os.Environ(), environment...)
	w.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // a failure here leaves no worker behind
	logged := bufio.NewScanner(must.Get(w.cmd.StderrPipe()))
	w.started = time.Now()
	must.Do(w.cmd.Start())
	go func() {
		defer close(w.lines)
		for logged.Scan() {
			line := logLine{text: logged.Text()}
			if json.Unmarshal(logged.Bytes(), &line) != nil {
				line.Level = ""
			}
			w.lines <- line
		}
	}()
	return w
}

// await returns the next line that is wanted.
func (w *worker) await(wanted func(logLine) bool) logLine {
	for timeout := time.After(patience); ; {
		select {
		case line, running := <-w.lines:
			if !running {
				log.Fatal("the worker has ended")
			}
			line.requireCalm()
			if w.landed += line.Landed; wanted(line) {
				return line
			}
		case <-timeout:
			log.Fatalf("gave up waiting for the worker, which has landed %d records", w.landed)
		}
	}
}

func (w *worker) awaitMessage(message string) logLine {
	return w.await(func(line logLine) bool { return line.Msg == message })
}

func (w *worker) awaitLanded(records int64) {
	if w.landed < records {
		w.await(func(logLine) bool { return w.landed >= records })
	}
}

// usage is the most that a process has held.
type usage struct{ megabytes, descriptors int }

// watch sends the usage once the process has ended. It reads /proc, since the peak that wait reports starts from this process's own.
func (w *worker) watch() <-chan usage {
	result, proc := make(chan usage, 1), fmt.Sprint("/proc/", w.cmd.Process.Pid)
	go func() {
		for most := (usage{}); ; time.Sleep(5 * time.Millisecond) {
			open, listErr := os.ReadDir(proc + "/fd")
			status, err := os.ReadFile(proc + "/status")
			if listErr != nil || err != nil {
				result <- most
				return
			}
			if match := peakLine.FindSubmatch(status); match != nil {
				most = usage{must.Get(strconv.Atoi(string(match[1]))) >> 10, max(most.descriptors, len(open))}
			}
		}
	}()
	return result
}

func (w *worker) stop() {
	must.Do(w.cmd.Process.Signal(syscall.SIGTERM))
	w.awaitExit()
}

func (w *worker) awaitExit() {
	for line := range w.lines {
		line.requireCalm()
	}
	must.Do(w.cmd.Wait())
}

func (w *worker) kill() {
	must.Do(w.cmd.Process.Kill())
	_ = w.cmd.Wait() // its status says only that it was killed
}
