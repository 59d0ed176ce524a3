package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A run is ended as hung after these, which are several times what the slowest peer needs.
const (
	patience          = 3 * time.Minute
	patiencePerRecord = 40 * time.Microsecond
)

// complaintBytes is how much of the end of a failed program's log is shown.
const complaintBytes = 6000

// bench makes runs, one at a time.
type bench struct {
	options
	versions map[string]string // of the contenders that are installed
	loaded   map[string]bool
	checker  checker
	readAll  bool // whether the other readers have agreed with DuckDB
}

func newBench(o options) *bench {
	return &bench{options: o, versions: map[string]string{}, loaded: map[string]bool{}, checker: checker{}}
}

// measure returns a run that has failed unless its output is right.
func (b *bench) measure(ctx context.Context, t trial) run {
	r := run{key: t.key()}
	if err := b.attempt(ctx, t, &r); err != nil {
		r.Failure = err.Error()
	}
	return r
}

func (b *bench) attempt(ctx context.Context, t trial, r *run) (err error) {
	if r.Version, err = b.install(ctx, t.contender.name); err != nil {
		return err
	}
	if err := b.load(ctx, t.task, t.records); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "weir-bench-"+t.contender.name)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	folder := filepath.Join(dir, "data")
	sink, err := t.task.store.open(ctx, filepath.Base(dir), folder)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sink.remove()) }()
	if err := land(ctx, t, dir, sink, r); err != nil || t.contender.discards {
		return err
	}
	if err := sink.download(); err != nil {
		return err
	}
	return b.verify(ctx, t, folder, r)
}

// install returns the contender's name and version.
func (b *bench) install(ctx context.Context, name string) (string, error) {
	if version, done := b.versions[name]; done {
		return version, nil
	}
	command := exec.CommandContext(ctx, "bash", "-euc", `. test/services/install.sh; . "bench/contenders/$0/install.sh"`, name)
	command.Env = append(command.Environ(), "prebuilt="+b.weir)
	log.Printf("installing %s", name)
	version, err := outputOf(command)
	if err != nil {
		return "", fmt.Errorf("installing: %w", err)
	}
	b.versions[name] = string(bytes.TrimSpace(version))
	return b.versions[name], nil
}

func (b *bench) load(ctx context.Context, t task, records size) error {
	topic := t.topic(records)
	if b.loaded[topic] {
		return nil
	}
	log.Printf("loading %s", topic)
	command := exec.CommandContext(ctx, built("load"), "-partitions", strconv.Itoa(t.partitions),
		addressOf("kafka"), topic, t.form, strconv.FormatInt(int64(records), 10))
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) } // it then deletes what it began
	_, err := outputOf(command)
	b.loaded[topic] = err == nil
	return err
}

func land(ctx context.Context, t trial, dir string, to sink, r *run) error {
	script, err := filepath.Abs(filepath.Join("bench/contenders", t.contender.name, "land"))
	if err != nil {
		return err
	}
	limit := patience + time.Duration(t.records)*patiencePerRecord
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	command := exec.CommandContext(ctx, script)
	command.Dir = dir
	command.Env = append(append(command.Environ(), to.environment...), "BROKERS="+addressOf("kafka"), "TOPIC="+t.task.topic(t.records),
		"WORKLOAD="+t.task.name, fmt.Sprintf("PARTITIONS=%d", t.task.partitions), fmt.Sprintf("RECORDS=%d", t.records))
	syscall.Sync() // or the last step's writes would compete with this one
	start := time.Now()
	if _, err := outputOf(command); errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("it had not ended after %v: %w", limit, err)
	} else if err != nil {
		return err
	}
	state := command.ProcessState
	r.Wall, r.CPU = time.Since(start).Seconds(), (state.UserTime() + state.SystemTime()).Seconds()
	r.Peak = state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" { // which alone counts it in bytes
		r.Peak *= 1024
	}
	return nil
}

func (b *bench) verify(ctx context.Context, t trial, folder string, r *run) error {
	found, err := b.checker.check(ctx, folder, t.task.want, t.records)
	r.Files, r.Bytes = found.Files, found.Bytes
	if err != nil || b.readAll || t.contender.name != subject || t.task.name != headline {
		return err
	}
	for _, want := range otherReaders {
		if _, err := b.checker.check(ctx, folder, want, t.records); err != nil {
			return err
		}
	}
	b.readAll, r.ReadByAll = true, true
	return nil
}

// built returns the path of a program that bench/run or a contender's install.sh has made.
func built(program string) string { return filepath.Join(os.Getenv("built"), program) }

// outputOf runs a command, and puts the end of its log in any error.
func outputOf(command *exec.Cmd) ([]byte, error) {
	var logged strings.Builder
	command.Stderr = &logged
	printed, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, logged.String()[max(0, logged.Len()-complaintBytes):])
	}
	return printed, nil
}
