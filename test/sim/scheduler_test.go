package sim_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing/synctest"
	"time"
)

var (
	errCrashed = errors.New("the process has crashed")
	errFault   = errors.New("a simulated fault")
)

// event is something that the scheduler does, while every goroutine is blocked.
type event struct {
	due time.Time
	do  func()
}

// call is a process's request to a service, which waits for the scheduler.
type call struct {
	*process
	service service
	name    string      // without ids, which differ from run to run
	stack   [24]uintptr // tells apart calls of one name
	act     func() error
	reply   chan error
}

type service string

const (
	theSource service = "source"
	theLedger service = "ledger"
	theStore  service = "store"
	theSystem service = "system" // it never fails
)

// ids matches UUIDs, Weir's ids and Iceberg's snapshot ids, and not a marker's number or a bucket's time.
var ids = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{32}\b|\b[1-9]\d{13,}\b`)

func withoutIDs(text string) string { return ids.ReplaceAllLiteralString(text, "*") }

// ask waits for the scheduler's answer. It is all that processes share with the scheduler.
func (p *process) ask(s service, name string, act func() error) error {
	c := &call{process: p, service: s, name: withoutIDs(name), act: act, reply: make(chan error, 1)}
	runtime.Callers(2, c.stack[:])
	p.calls <- c
	return <-c.reply
}

func (w *world) after(d time.Duration, do func()) {
	e := event{time.Now().Add(d), do}
	i, _ := slices.BinarySearchFunc(w.events, e, func(a, b event) int { return cmp.Or(a.due.Compare(b.due), -1) })
	w.events = slices.Insert(w.events, i, e)
}

// runUntil does one event at a time, and checks the invariants after each. It reports whether done came true in time.
func (w *world) runUntil(limit time.Duration, done func() bool) bool {
	over := false
	w.after(limit, func() { over = true })
	var arrived []*call
	for !over && (w.violation == nil || w.ending) {
		synctest.Wait()
		for len(w.calls) > 0 {
			arrived = append(arrived, <-w.calls)
		}
		// Goroutines arrive in any order, so only what they ask may choose their fates.
		slices.SortStableFunc(arrived, func(a, b *call) int {
			return cmp.Or(a.id-b.id, strings.Compare(a.name, b.name), slices.Compare(a.stack[:], b.stack[:]))
		})
		for _, c := range arrived {
			w.after(w.latency(), func() { w.serve(c) })
		}
		if arrived = nil; done() {
			return true
		}
		if next := w.events[0]; !next.due.After(time.Now()) {
			w.events = w.events[1:]
			next.do()
			w.checkStep()
		} else {
			select {
			case c := <-w.calls:
				arrived = append(arrived, c)
			case <-time.After(time.Until(next.due)):
			}
		}
	}
	return false
}

func (w *world) run(d time.Duration) { w.runUntil(d, func() bool { return false }) }

func (w *world) chance(p float64) bool { return w.rand.Float64() < p }

func (w *world) upTo(d time.Duration) time.Duration {
	return 1 + time.Duration(w.rand.Int64N(int64(d)))
}

// latency has a long tail, since a race needs one process to be slow between two calls.
func (w *world) latency() time.Duration {
	if w.stormy && w.chance(w.story.sluggish) {
		return w.upTo(4 * time.Second)
	}
	return w.upTo(8 * time.Millisecond)
}

// fault is what can become of a call.
type fault string

const (
	refused     fault = "refused"
	replyLost   fault = "reply lost"
	replyLate   fault = "reply late"
	actsLater   fault = "times out, and acts later"
	paused      fault = "paused"
	crashBefore fault = "crash before"
	crashAfter  fault = "crash after"
)

var faults = []fault{refused, replyLost, replyLate, actsLater, paused, crashBefore, crashAfter}

// changes lists the calls that change something. They are few, so they get more than their share of faults.
var changes = regexp.MustCompile(`^(Commit|Amend|MarkPublished|Move|Replace|Remove)\b`)

func (w *world) drawFault(c *call) fault {
	rate := w.story.faultRate
	if changes.MatchString(c.name) {
		rate *= 4
	}
	if !w.stormy || !w.chance(rate) {
		return ""
	}
	f := w.story.faults[w.rand.IntN(len(w.story.faults))]
	if f == actsLater && (!changes.MatchString(c.name) || c.name == "Amend") { // that one asks its caller, who has gone
		return refused
	}
	return f
}

func (w *world) serve(c *call) {
	switch {
	case c.service == theSystem:
		c.reply <- c.act()
	case c.crashed:
		c.reply <- errCrashed
	case time.Now().Before(c.pausedUntil):
		w.after(time.Until(c.pausedUntil)+w.latency(), func() { w.serve(c) })
	case w.stormy && time.Now().Before(w.downUntil[c.service]):
		c.reply <- errFault
	default:
		w.inflict(w.drawFault(c), c)
	}
}

func (w *world) inflict(f fault, c *call) {
	w.trace("%s: %s %s", c.process, c.name, f)
	if f != "" {
		w.seen[string(f)]++
	}
	act := func() error {
		w.steps++
		w.ledgerChanged = w.ledgerChanged || strings.HasPrefix(c.name, "Commit ") || c.name == "Amend"
		return c.act()
	}
	switch f {
	case refused:
		c.reply <- errFault
	case replyLost:
		_ = act()
		c.reply <- errFault
	case replyLate:
		err := act()
		w.after(w.upTo(20*time.Second), func() { c.reply <- err })
	case actsLater:
		c.reply <- errFault
		w.after(w.upTo(20*time.Second), func() { w.trace("%s: %s, at last: failed=%t", c.process, c.name, act() != nil) })
	case paused:
		c.pausedUntil = time.Now().Add(w.upTo(30 * time.Second))
		w.serve(c)
	case crashAfter:
		_ = act()
		fallthrough
	case crashBefore:
		c.crash()
		c.reply <- errCrashed
	default:
		c.reply <- act()
	}
}

// trace notes a step. Two runs of a seed should have the same steps.
func (w *world) trace(format string, args ...any) {
	line := fmt.Sprintf("%s %s\n", time.Now().Format("04:05.000000"), fmt.Sprintf(format, args...))
	fmt.Fprint(io.MultiWriter(w.digest, w.journal), line)
}
