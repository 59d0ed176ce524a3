package consume

import (
	"context"
	"fmt"
	"time"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/retry"
	"github.com/weir/weir/internal/source"
)

const (
	commitEvery   = time.Second
	commitTimeout = 10 * time.Second
)

func (c *consumer) serveGroup(ctx context.Context) error {
	select {
	case change := <-c.Group.Changes():
		defer change.Done()
		return c.apply(ctx, change)
	default:
	}
	if time.Now().After(c.commitAt) {
		c.tryCommit(ctx)
	}
	return nil
}

func (c *consumer) apply(ctx context.Context, change source.Change) error {
	switch change.Kind {
	case source.Gained:
		return retry.Forever(ctx, c.Log, "group", func() error {
			committed, err := c.Group.Committed(ctx)
			if err == nil {
				c.take(change.Partitions, committed)
				c.Log.Info("joined the group", "partitions", len(c.places))
			}
			return err
		})
	case source.Revoked:
		c.tryCommit(ctx)
		c.release(change.Partitions)
	case source.Forfeited:
		c.release(change.Partitions)
	case source.Trouble:
		if halt.Is(change.Err) {
			return change.Err
		}
		c.Log.Warn("waiting for the group", "error", change.Err)
	}
	return nil
}

func (c *consumer) tryCommit(ctx context.Context) {
	if err := c.commit(ctx); err != nil {
		c.Log.Warn(err.Error())
	}
	c.commitAt = time.Now().Add(commitEvery)
}

// commit tells the group how far printing has got, even after the context has ended.
func (c *consumer) commit(ctx context.Context) error {
	next := map[record.Partition]int64{}
	for p, at := range c.places {
		if !at.committed && !at.oldest {
			next[p] = at.next
		}
	}
	if c.Group == nil || len(next) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	if err := c.Group.Commit(ctx, next); err != nil {
		return fmt.Errorf("cannot commit, so the group may be given records again: %w", err)
	}
	for p := range next {
		c.places[p].committed = true
	}
	return nil
}
