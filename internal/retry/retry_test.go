package retry_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/retry"
)

var (
	errDown = errors.New("connection refused")
	errHalt = fmt.Errorf("wrapped: %w", halt.Errorf(halt.Failed, "no such topic"))
)

func TestPausesDoubleToTenSecondsWithJitter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var backoff retry.Backoff
		seen := map[time.Duration]bool{}
		for i := range 100 {
			limit, start := min(50*time.Millisecond<<min(i, 8), 10*time.Second), time.Now()
			err := backoff.Wait(t.Context())
			pause := time.Since(start)
			if err != nil || pause < limit/2 || pause > limit {
				t.Fatalf("pause %d took %v (%v), want %v to %v", i, pause, err, limit/2, limit)
			}
			seen[pause] = true
		}
		if len(seen) < 50 {
			t.Errorf("100 pauses had only %d lengths", len(seen))
		}
	})
}

func TestForeverWaitsOutAnOutageVisibly(t *testing.T) {
	for _, failures := range []int{0, 1, 10_000} {
		synctest.Test(t, func(t *testing.T) {
			var log strings.Builder
			tries := 0
			err := retry.Forever(t.Context(), slog.New(slog.NewTextHandler(&log, nil)), "ledger", func() error {
				if tries++; tries <= failures {
					return errDown
				}
				return nil
			})
			if err != nil || tries != failures+1 {
				t.Errorf("%d failures: %v after %d tries", failures, err, tries)
			}
			for text, want := range map[string]int{
				"waiting for the ledger": failures, errDown.Error(): failures, "the ledger is back": min(failures, 1),
			} {
				if got := strings.Count(log.String(), text); got != want {
					t.Errorf("%d failures: %q is logged %d times, want %d", failures, text, got, want)
				}
			}
		})
	}
}

func TestGivingUp(t *testing.T) {
	type attempt = func(context.Context) error
	forever := func(ctx context.Context, try attempt) error {
		return retry.Forever(ctx, slog.New(slog.DiscardHandler), "sink", func() error { return try(ctx) })
	}
	fails := func(err error) attempt { return func(context.Context) error { return err } }
	hangs := func(ctx context.Context) error { <-ctx.Done(); return errDown }
	var recovers time.Time
	blinks := func(context.Context) error {
		if time.Now().Before(recovers) {
			return errDown
		}
		return nil
	}
	for _, c := range []struct {
		name             string
		retry            func(context.Context, attempt) error
		try              attempt
		stop             time.Duration
		want             error
		earliest, latest time.Duration
	}{
		{"Forever halts at once", forever, fails(errHalt), time.Hour, errHalt, 0, 0},
		{"Forever stops in a pause", forever, fails(errDown), time.Hour, errDown, time.Hour, time.Hour},
		{"Forever stops in a try", forever, hangs, time.Hour, errDown, time.Hour, time.Hour},
		{"Briefly halts at once", retry.Briefly, fails(errHalt), time.Hour, errHalt, 0, 0},
		{"Briefly outlasts a blink", retry.Briefly, blinks, time.Hour, nil, time.Second, 3 * time.Second},
		{"Briefly reports a refusal", retry.Briefly, fails(errDown), time.Hour, errDown, 2 * time.Second, 7 * time.Second},
		{"Briefly reports silence", retry.Briefly, hangs, time.Hour, errDown, 20 * time.Second, 30 * time.Second},
		{"Briefly stops in a pause", retry.Briefly, fails(errDown), time.Second, errDown, time.Second, time.Second},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), c.stop)
				defer cancel()
				start := time.Now()
				recovers = start.Add(time.Second)
				err := c.retry(ctx, c.try)
				if took := time.Since(start); !errors.Is(err, c.want) || took < c.earliest || took > c.latest {
					t.Errorf("got %v after %v, want %v after %v to %v", err, took, c.want, c.earliest, c.latest)
				}
			})
		})
	}
}

func TestAWaitIsListedForAsLongAsItLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var waits retry.Waits
		start, ctx := time.Now(), waits.Watch(t.Context())
		for range 2 {
			go func() {
				_ = retry.Forever(ctx, slog.New(slog.DiscardHandler), "sink", func() error {
					if time.Since(start) > time.Minute {
						return nil
					}
					return errors.New("down")
				})
			}()
		}
		time.Sleep(time.Minute)
		if got, want := waits.List(), []retry.Wait{{Service: "sink", Since: start, Error: "down"}}; !slices.Equal(got, want) {
			t.Errorf("during the outage: %v, want %v", got, want)
		}
		if time.Sleep(time.Minute); len(waits.List()) > 0 {
			t.Errorf("after it: %v", waits.List())
		}
	})
}
