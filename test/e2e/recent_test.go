package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
)

func (w *worker) buckets(n int) string {
	w.r.Helper()
	buckets, err := w.Buckets(w.r.Context(), n)
	w.r.must(err)
	var all []string
	for _, b := range buckets {
		equal(w.r, "topic", b.Topic, w.r.topic)
		all = append(all, fmt.Sprintf("%d-%d:%d:%t", b.Start.Hour(), b.End.Hour(), b.Rows, b.Sealed))
	}
	return strings.Join(all, " ")
}

func bucketsAreListed(r *rig) {
	r.createTopic(1)
	w := r.open()
	equal(r, "buckets before a run", w.buckets(48), "")
	r.produce(0, 0, 120)
	r.produce(0, 200, 203)
	r.run("--to", "110")
	equal(r, "seals", r.sealed(), "9:50 10:50")
	equal(r, "buckets", w.buckets(48), "11-12:10:false 10-11:50:true 9-10:50:true")
	equal(r, "the newest bucket", w.buckets(1), "11-12:10:false")
	r.run()
	equal(r, "buckets after late rows", w.buckets(48), "11-12:20:true 10-11:50:true 9-10:53:true")
}

func TestRecentCommitsSayWhetherTheyArePublished(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("commit.every", "1h")
	r.produce(0, 0, 10)
	r.kafka.Produce(r.topic, 0, "{")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var committed atomic.Bool
	_, err := r.open().hooked(func(call string, act func() error) error {
		if call == "Commit" {
			committed.Store(true)
		} else if committed.Load() && strings.HasPrefix(call, "Move") {
			cancel()
			return errors.New("the sink is down")
		}
		return act()
	}).land(ctx)
	if ctx.Err() == nil {
		t.Fatalf("the fault did not fire: %v", err)
	}

	w := r.open()
	commits, err := w.Commits(t.Context(), 20)
	r.must(err)
	equal(r, "commits", len(commits), 2)
	c := commits[0]
	equal(r, "the newest", fmt.Sprint(c.Number, c.Kind, c.Counts, c.Files, c.Bytes > 0, c.Published), fmt.Sprint(2, "batch", "{10 1 0} 2 true false"))
	equal(r, "the oldest unpublished", *w.status().OldestUnpublished, c.At)

	r.run()
	equal(r, "the oldest unpublished", w.status().OldestUnpublished, nil)
	commits, err = w.Commits(t.Context(), 1)
	r.must(err)
	equal(r, "one commit, published", len(commits) == 1 && commits[0].Number == w.status().Commits && commits[0].Published, true)
}
