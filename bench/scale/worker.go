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
)

const (
	descriptorLimit = 256
	patience        = 5 * time.Minute // only ends a run that would hang
)

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// worker is a run that follows its topics, under the limit on descriptors.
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
	text       string
}

func (j *job) follow(environment ...string) *worker {
	script := fmt.Sprintf(`ulimit -n %d && exec weir run "$0" --log-format json`, descriptorLimit)
	w := &worker{cmd: exec.Command("sh", "-c", script, j.file), lines: make(chan logLine, 1<<16)}
	w.cmd.Env = append(os.Environ(), environment...)
	w.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // a failure here leaves no worker behind
	logged := bufio.NewScanner(must(w.cmd.StderrPipe()))
	w.started = time.Now()
	check(w.cmd.Start())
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

// await returns the next line that is wanted. It fails at any warning, since Weir waits out a lack of descriptors with one.
func (w *worker) await(wanted func(logLine) bool) logLine {
	for timeout := time.After(patience); ; {
		select {
		case line, running := <-w.lines:
			if !running || line.Level != "INFO" {
				log.Fatalf("the worker is in trouble: %s", line.text)
			}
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

// watchDescriptors counts them until the process ends, and then sends the most that it saw.
func (w *worker) watchDescriptors() <-chan int {
	most := make(chan int, 1)
	go func() {
		for peak := 0; ; time.Sleep(2 * time.Millisecond) {
			open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", w.cmd.Process.Pid))
			if peak = max(peak, len(open)); err != nil {
				most <- peak
				return
			}
		}
	}()
	return most
}

// peakMegabytes reads /proc, since the peak that wait reports starts from this process's own.
func (w *worker) peakMegabytes() int64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", w.cmd.Process.Pid)))
	return must(strconv.ParseInt(string(peakLine.FindSubmatch(status)[1]), 10, 64)) >> 10
}

func (w *worker) stop() {
	check(w.cmd.Process.Signal(syscall.SIGTERM))
	for range w.lines { // Wait closes the pipe, which the worker still logs to
	}
	check(w.cmd.Wait())
}

func (w *worker) kill() {
	check(w.cmd.Process.Kill())
	_ = w.cmd.Wait() // its status says only that it was killed
}
