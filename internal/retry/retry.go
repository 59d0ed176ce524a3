// Package retry waits out outages.
package retry

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/weir/weir/internal/halt"
)

const (
	firstPause   = 50 * time.Millisecond
	longestPause = 10 * time.Second

	briefPatience = 2 * time.Second  // how long Briefly goes on trying
	briefDeadline = 25 * time.Second // how long it waits for an answer
)

// Longer returns the pause that follows another, which is 0 before the first.
func Longer(pause, first, longest time.Duration) time.Duration {
	return min(max(2*pause, first), longest)
}

// Backoff pauses for longer each time. The zero value starts with the shortest pause.
type Backoff struct{ pause time.Duration }

// Wait pauses, and returns the context's error if it ends first.
func (b *Backoff) Wait(ctx context.Context) error {
	b.pause = Longer(b.pause, firstPause, longestPause)
	// Jitter keeps workers that failed together from coming back together. The clock seeds it, so a simulated one replays it.
	jitter := rand.NewPCG(uint64(time.Now().UnixNano()), 0).Uint64() % uint64(b.pause/2)
	timer := time.NewTimer(b.pause/2 + time.Duration(jitter))
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Outage is an error that knows its service better than a caller that uses several.
type Outage struct {
	Service string
	Cause   error
}

func (o *Outage) Error() string { return o.Cause.Error() }

func (o *Outage) Unwrap() error { return o.Cause }

// Forever calls try until it succeeds, halts or the context ends, and logs
// each failure as a wait for the named service.
func Forever(ctx context.Context, log *slog.Logger, service string, try func() error) error {
	var backoff Backoff
	start, waits, wait := time.Now(), waitsOf(ctx), &Wait{}
	defer waits.End(wait)
	for attempt := 1; ; attempt++ {
		err := try()
		if err == nil && attempt > 1 {
			log.Info("the "+wait.Service+" is back", "waited", time.Since(start).Round(time.Millisecond))
		}
		if err == nil || halt.Is(err) || ctx.Err() != nil {
			return err
		}
		waits.Note(wait, service, err)
		log.Warn("waiting for the "+wait.Service, "attempt", attempt, "error", err)
		if backoff.Wait(ctx) != nil {
			return fmt.Errorf("stopped while waiting for the %s: %w", wait.Service, err)
		}
	}
}

// Briefly calls try until it succeeds or halts, but only for as long as a
// person at a terminal would wait. It returns the last error.
func Briefly(ctx context.Context, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, briefDeadline)
	defer cancel()
	var backoff Backoff
	for start := time.Now(); ; {
		err := try(ctx)
		if err == nil || halt.Is(err) || time.Since(start) > briefPatience || backoff.Wait(ctx) != nil {
			return err
		}
	}
}
