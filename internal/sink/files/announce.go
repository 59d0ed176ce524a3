package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/retry"
)

const (
	commandTimeout = 5 * time.Minute
	outputKept     = 2000 // the last bytes of a failed command's output

	// A round of commands starts no more after this long, so that they cannot hold up seals for long.
	roundLength = 10 * time.Second

	firstRest, longestRest = 2 * time.Second, 5 * time.Minute
)

// announcer remembers which buckets' commands have failed, by their seals' paths.
type announcer struct {
	sync.Mutex
	resting map[string]rest
}

type rest struct {
	length time.Duration
	until  time.Time
}

// announce runs on_seal for each published seal that it has not yet succeeded for. A failure holds up
// only that bucket's later revisions, and is tried again. In the final round it fails the run.
func (s *Sink) announce(ctx context.Context, final bool) error {
	if len(s.Job.Sink.OnSeal.Args) == 0 {
		return nil
	}
	a := &s.announcer
	a.Lock()
	defer a.Unlock()
	var seals []ledger.File
	err := s.Ledger.View(ctx, func(tx *ledger.Tx) (err error) {
		seals, err = tx.Unannounced()
		return err
	})
	if err != nil || len(seals) == 0 {
		return err
	}
	if err := s.Publish(ctx); err != nil { // another worker may have committed one, and died
		return err
	}
	if a.resting == nil || final {
		a.resting = map[string]rest{}
	}
	var failure error
	start, failed := time.Now(), map[string]bool{}
	for _, seal := range seals {
		if failed[seal.Path] || start.Before(a.resting[seal.Path].until) || !final && time.Since(start) > roundLength {
			continue
		}
		if said, err := s.runCommand(ctx, seal); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			length := retry.Longer(a.resting[seal.Path].length, firstRest, longestRest)
			a.resting[seal.Path], failed[seal.Path], failure = rest{length, time.Now().Add(length)}, true, err
			if len(said) > 0 {
				failure = fmt.Errorf("%w, and it said %q", err, said)
			}
			s.Log.Warn("on_seal failed, and will be run again", "bucket", seal.Bucket, "error", err, "output", said)
			continue
		}
		delete(a.resting, seal.Path)
		if err := s.Ledger.Update(ctx, func(tx *ledger.Tx) error { return tx.Announced(seal) }); err != nil {
			return err
		}
	}
	if final && failure != nil {
		return halt.Errorf(halt.Failed, "every record is landed, but on_seal failed for %d of the sealed buckets: %w", len(failed), failure).
			Try("mend the command; the next run calls it again")
	}
	return nil
}

// runCommand names only the program in an error, since its arguments may hold secrets.
func (s *Sink) runCommand(ctx context.Context, seal ledger.File) (said string, err error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	command := s.Job.Sink.OnSeal
	cmd := exec.CommandContext(ctx, command.Args[0], command.Args[1:]...)
	var output tail
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = command.Dir, append(os.Environ(), s.environment(seal)...), &output, &output
	// In a group of its own, a script's children end with it.
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err = cmd.Run()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // it succeeded, and left a child behind
		return "", nil
	case ctx.Err() != nil:
		err = fmt.Errorf("it was ended after %s", commandTimeout)
	}
	return string(bytes.TrimSpace(output)), fmt.Errorf("%s: %w", command.Args[0], err)
}

func (s *Sink) environment(seal ledger.File) []string {
	root := strings.TrimSuffix(strings.TrimPrefix(s.Root, "file://"), "/")
	return []string{
		"WEIR_JOB=" + s.Job.Name,
		"WEIR_TOPIC=" + seal.Topic,
		"WEIR_BUCKET=" + seal.Bucket,
		"WEIR_BUCKET_START=" + plan.Stamp(seal.Start),
		"WEIR_BUCKET_END=" + plan.Stamp(seal.End),
		"WEIR_DIR=" + strings.TrimSuffix(root+"/"+path.Dir(seal.Path), "/."),
		"WEIR_SEAL=" + root + "/" + seal.Path,
		fmt.Sprint("WEIR_REVISION=", seal.Number),
		fmt.Sprint("WEIR_ROWS=", seal.Rows),
		fmt.Sprint("WEIR_LATE_ROWS=", seal.Late),
	}
}

// checkCommand halts if on_seal could not be started.
func (s *Sink) checkCommand() error {
	if args := s.Job.Sink.OnSeal.Args; len(args) > 0 {
		if _, err := exec.LookPath(args[0]); err != nil {
			return halt.Errorf(halt.Failed, "sink.on_seal cannot be run: %w", err).
				Try("make it executable; a program beside the job file starts with ./, and its arguments are further items of the list")
		}
	}
	return nil
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	*t = (*t)[max(len(*t)-outputKept, 0):]
	return len(data), nil
}
