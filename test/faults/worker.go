//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/weir/weir/test/faults/proxy"
)

// worker is a machine that runs Weir: it has a spool disk and routes of its own.
type worker struct {
	name, dir               string
	spool, log              string
	kafka, mysql, namenodes proxy.Proxy
	environment             []string
	fail                    func(error)
	process                 *process // only a fault that has claimed it may look
}

type process struct {
	*exec.Cmd
	doomed atomic.Bool // the harness has signalled it to end
	ended  chan struct{}
	err    error // set before ended is closed
}

func (w *worker) command(ctx context.Context, verb string, flags ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(w.dir, "weir"), append([]string{verb, filepath.Join(w.dir, "faults.yaml")}, flags...)...)
	cmd.Env = w.environment
	return cmd
}

// start fails the run if the process later ends by itself.
func (w *worker) start() error {
	log, err := os.OpenFile(w.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	p := &process{Cmd: w.command(context.Background(), "run", "--wait", "--spool-dir", w.spool), ended: make(chan struct{})}
	p.Stdout, p.Stderr, p.SysProcAttr = log, log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := p.Start(); err != nil {
		return err
	}
	w.process = p
	go func() {
		defer close(p.ended)
		if p.err = p.Wait(); !p.doomed.Load() {
			w.fail(fmt.Errorf("%s ended by itself, with %s", w.name, p.ProcessState))
		}
	}()
	return nil
}

// stop returns how the process ended. One that outlasts all patience is killed.
func (w *worker) stop(signal syscall.Signal) error {
	p := w.process
	p.doomed.Store(true)
	if err := p.Process.Signal(signal); err != nil {
		return err
	}
	defer time.AfterFunc(patience, func() { _ = p.Process.Kill() }).Stop()
	<-p.ended
	return p.err
}

func (w *worker) kill() error {
	err := w.stop(syscall.SIGKILL)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL {
		return nil
	}
	return errors.Join(errors.New(w.name+" did not die of SIGKILL"), err)
}

// dump ends a worker that is still running, and leaves its goroutines' stacks in its log.
func (w *worker) dump() {
	if w.process.Process.Signal(syscall.SIGCONT) == nil {
		_ = w.stop(syscall.SIGQUIT) // the run has failed already
	}
}

func (w *worker) frozen() bool {
	return bytes.Contains(readFrom(fmt.Sprintf("/proc/%d/status", w.process.Process.Pid), 0), []byte("T (stopped)"))
}

func (w *worker) awaitCommit(ctx context.Context) error {
	return await(ctx, w.name+" to commit", watchLogs("committed commit=", w.log))
}

func (w *worker) allSealed(ctx context.Context) bool {
	var status struct {
		Unsealed int `json:"unsealed_buckets"`
	}
	output, err := w.command(ctx, "status", "--json").Output()
	return err == nil && json.Unmarshal(output, &status) == nil && status.Unsealed == 0
}
