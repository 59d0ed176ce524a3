//go:build linux

// Faults lands a topic with three workers while it breaks them and their services, and then has the output checked.
// test/faults/run starts the services, and then this. See docs/faults.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// patience is how long anything may take before the run fails for want of an operator.
const patience = 6 * time.Minute

type options struct {
	records, faults int
	seed            uint64
	only            string
	within          time.Duration
	dir             string // holds the binary, and takes the logs
	checker         string

	topic, sink string
	database    string // on the server of WEIR_TEST_MYSQL
	shared      bool   // the services are other tests' too, and lack what test/services/each/faults.sh adds
}

func main() {
	var o options
	flag.IntVar(&o.records, "records", 10_000_000, "how many records to send")
	flag.IntVar(&o.faults, "faults", 200, "how many faults at least; each kind happens at least once")
	flag.Uint64Var(&o.seed, "seed", rand.Uint64N(1_000_000), "chooses the records and the faults")
	flag.StringVar(&o.only, "only", "", "a regular expression for the kinds of fault (default all)")
	flag.DurationVar(&o.within, "within", 0, "begin no round after this long, and check what there is (default no limit)")
	flag.StringVar(&o.dir, "dir", "", "set by test/faults/run")
	flag.StringVar(&o.checker, "checker", "", "set by test/faults/run")
	flag.Parse()
	o.topic = fmt.Sprint("faults_", o.seed)
	o.database, o.sink = o.topic, "hdfs://lake/"+o.topic
	rounds, err := draw(o.seed, o.faults, o.only)
	if err == nil && (o.records < reserve || flag.NArg() > 0) {
		err = fmt.Errorf("give only flags, and --records of %d or more", reserve)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	if o.dir == "" { // the script tries its arguments before it starts any service
		return
	}
	log.SetFlags(log.Ltime | log.Lmicroseconds)
	log.Printf("seed %d: %d rounds", o.seed, len(rounds))
	if err := run(o, rounds); err != nil {
		log.Fatalf("FAILED: %v\nThe logs are in %s. The same faults again: test/faults/run --records %d --faults %d --only '%s' --seed %d",
			err, o.dir, o.records, o.faults, o.only, o.seed)
	}
	fmt.Println("PASSED")
}

func run(o options, rounds []round) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	r, err := newRig(ctx, o, fail)
	if err != nil {
		return err
	}
	defer r.close()
	var results results
	err = r.suffer(ctx, rounds, o.within, &results)
	results.print(os.Stdout, r.progress.longestStall())
	if err == nil {
		err = r.finish(ctx)
	}
	if err != nil {
		return err
	}
	return errors.Join(
		show(exec.CommandContext(ctx, os.Getenv("WEIR_TEST_PYTHON"), o.checker, o.topic, fmt.Sprint(o.records), o.sink, filepath.Join(o.dir, "check"))),
		show(r.workers[0].command(ctx, "audit")))
}

// suffer plays the rounds. After each, every partition must be landed again.
func (r *rig) suffer(ctx context.Context, rounds []round, within time.Duration, results *results) error {
	if err := r.progress.awaitLanding(ctx); err != nil {
		return err
	}
	start := time.Now()
	defer func() { results.took = time.Since(start) }()
	for i, faults := range rounds {
		if within > 0 && time.Since(start) > within {
			log.Printf("leaving out %d rounds, for --within", len(rounds)-i)
			break
		}
		// An even pace, as far as the rounds so far foretell the rest.
		usual := (time.Since(start) + 2*usualRound) / time.Duration(i+2)
		left := usual * time.Duration(len(rounds)-i)
		if within > 0 {
			left = min(left, within-time.Since(start)+usual)
		}
		r.producer.spreadOver(left)
		log.Printf("round %d of %d, with %d records sent", i+1, len(rounds), r.producer.acknowledged.Load())
		var playing sync.WaitGroup
		for _, f := range faults {
			playing.Go(func() { r.inflict(ctx, f, results) })
		}
		playing.Wait()
		calm := time.Now()
		if err := r.progress.awaitLanding(ctx); err != nil {
			return err
		}
		results.recovered(faults, time.Since(calm))
		log.Printf("  every partition is landing, %.1f s after the faults", time.Since(calm).Seconds())
	}
	return nil
}

func (r *rig) inflict(ctx context.Context, f fault, results *results) {
	sleep(ctx, f.after)
	defer r.claim(f)()
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, 3*patience) // it may wait for its moment, for the job and for a server to start
	defer cancel()
	how, err := f.kind.inflict(ctx, r, f)
	if err != nil {
		r.fail(fmt.Errorf("%s (%s): %w", f.kind.name, how, err))
		return
	}
	results.fired(f.kind)
	log.Printf("  %s: %s; began %.1f s ago", f.kind.name, how, time.Since(start).Seconds())
}

// finish lets the workers land and seal the rest, and stops them.
func (r *rig) finish(ctx context.Context) error {
	for _, w := range r.workers { // the others could be doing the work of one that hangs
		if err := w.awaitCommit(ctx); err != nil {
			return err
		}
	}
	r.producer.spreadOver(0)
	if err := await(ctx, "every record to be landed", func() bool { return r.progress.total() >= int64(r.producer.records) }); err != nil {
		return err
	}
	if err := await(ctx, "every hour to be sealed", func() bool { return r.workers[0].allSealed(ctx) }); err != nil {
		return err
	}
	for _, w := range r.workers {
		if err := w.stop(syscall.SIGTERM); err != nil {
			return fmt.Errorf("%s, at SIGTERM: %w", w.name, err)
		}
	}
	return nil
}

func show(cmd *exec.Cmd) error {
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", cmd, err)
	}
	return nil
}
