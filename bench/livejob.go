package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// clockTick is the unit of CPU time in /proc.
const clockTick = 10 * time.Millisecond

// liveJob is Weir running the headline's job with no end.
type liveJob struct {
	folder  string
	running context.Context // ends with the process, and has its log as the cause
	process *os.Process
	ended   chan error
}

func startJob(ctx context.Context, dir, topic string) (*liveJob, error) {
	text, err := os.ReadFile("bench/contenders/weir/" + headline + ".yaml")
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "live.yaml"), fmt.Appendf(text, "commit: {every: %v}\n", commitEvery), 0o600)
	}
	if err != nil {
		return nil, err
	}
	var logged strings.Builder
	job := &liveJob{folder: filepath.Join(dir, "data"), ended: make(chan error, 1)}
	command := exec.CommandContext(ctx, built(subject), "run", "live.yaml")
	command.Dir, command.Stderr = dir, &logged
	command.Env = append(command.Environ(), "BROKERS="+addressOf("kafka"), "TOPIC="+topic, "SINK="+job.folder)
	if err := command.Start(); err != nil {
		return nil, err
	}
	running, end := context.WithCancelCause(ctx)
	job.running, job.process = running, command.Process
	go func() {
		err := command.Wait()
		end(fmt.Errorf("the job ended:\n%s", &logged))
		job.ended <- err
	}()
	return job, nil
}

func (j *liveJob) stop() error { return errors.Join(j.process.Signal(syscall.SIGTERM), <-j.ended) }

// idleShare returns the part of a core that the job uses over a span. It needs Linux.
func (j *liveJob) idleShare(span time.Duration) (float64, error) {
	before, err := j.cpuAfter(settling)
	if err != nil {
		return 0, err
	}
	after, err := j.cpuAfter(span)
	return float64(after-before) / float64(span), err
}

func (j *liveJob) cpuAfter(wait time.Duration) (time.Duration, error) {
	select {
	case <-time.After(wait):
	case <-j.running.Done():
		return 0, context.Cause(j.running)
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", j.process.Pid))
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(string(stat)) // the program's name has no space
	user, userErr := strconv.Atoi(fields[13])
	system, systemErr := strconv.Atoi(fields[14])
	return time.Duration(user+system) * clockTick, errors.Join(userErr, systemErr)
}
