package engine

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/retry"
)

// A topic that has halted is tried again after a pause that grows between these.
const firstTopicPause, longestTopicPause = 5 * time.Second, 5 * time.Minute

// share is the part of its job that a run is to read now: the partitions that a group or
// a split gives it, less the topics that have halted. Safety never depends on it.
type share struct {
	version atomic.Int64  // rises with each change
	changed chan struct{} // wakes the surveyor

	mutex    sync.Mutex
	owned    map[record.Partition]bool // nil for all
	borrowed bool                      // it reads them all only until its group has spoken
	topics   map[string]*standing      // all that the run knows of
	lanes    []*atomic.Int64           // the last version that each has obeyed
}

// standing is how a topic fares.
type standing struct {
	halt    error // nil unless it is stopped
	pause   time.Duration
	retryAt time.Time
}

func newShare() *share {
	return &share{changed: make(chan struct{}, 1), topics: map[string]*standing{}}
}

// change makes a change known, and returns its version.
func (s *share) change(do func()) int64 {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	do()
	select {
	case s.changed <- struct{}{}:
	default:
	}
	return s.version.Add(1)
}

func (s *share) owns(p record.Partition) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.owned == nil || s.owned[p]
}

func (s *share) reads(p record.Partition) bool { return s.owns(p) && !s.stopped(p.Topic) }

func (s *share) isBorrowed() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.borrowed
}

func (s *share) stopped(topic string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.topics[topic] != nil && s.topics[topic].halt != nil
}

// know keeps track of just these topics, and of any that are stopped.
func (s *share) know(topics map[string]string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	maps.DeleteFunc(s.topics, func(topic string, t *standing) bool {
		_, listed := topics[topic]
		return !listed && t.halt == nil
	})
	for topic := range topics {
		if s.topics[topic] == nil {
			s.topics[topic] = &standing{}
		}
	}
}

// stop takes a topic out, and reports whether any other is left.
func (s *share) stop(topic string, cause error, now time.Time) (others bool) {
	s.change(func() {
		if s.topics[topic] == nil {
			s.topics[topic] = &standing{}
		}
		if t := s.topics[topic]; t.halt == nil {
			t.halt, t.pause = cause, retry.Longer(t.pause, firstTopicPause, longestTopicPause)
			t.retryAt = now.Add(t.pause)
		}
		for _, t := range s.topics {
			others = others || t.halt == nil
		}
	})
	return others
}

// retry takes the stopped topics whose pauses are over back in. If their causes remain, they halt again.
func (s *share) retry(now time.Time) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, t := range s.topics {
		if t.halt != nil && now.After(t.retryAt) {
			t.halt = nil
		}
	}
}

func (s *share) haltsByTopic() map[string]error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	halts := map[string]error{}
	for topic, t := range s.topics {
		if t.halt != nil {
			halts[topic] = t.halt
		}
	}
	return halts
}

// halts joins the causes of the stopped topics.
func (s *share) halts() error {
	var causes []error
	halts := s.haltsByTopic()
	for _, topic := range slices.Sorted(maps.Keys(halts)) {
		causes = append(causes, halts[topic])
	}
	return plan.Join(causes)
}

// enrol returns where a new lane says which version it has obeyed.
func (s *share) enrol() *atomic.Int64 {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	obeyed := new(atomic.Int64)
	obeyed.Store(s.version.Load())
	s.lanes = append(s.lanes, obeyed)
	return obeyed
}

func (s *share) obeyed(version int64) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return !slices.ContainsFunc(s.lanes, func(obeyed *atomic.Int64) bool { return obeyed.Load() < version })
}

// topicHalt is a halt that need not stop the job's other topics.
type topicHalt struct {
	topic string
	error
}

func (h topicHalt) Unwrap() error { return h.error }
