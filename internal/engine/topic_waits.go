package engine

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/weir/weir/internal/retry"
)

// topicWaitLife outlasts the pause between two tries of anything that a topic waits for.
const topicWaitLife = 2 * longestRest

// topicWaits holds the outages that hold up only some topics. Several lanes may meet one, so it ends by not being met again.
type topicWaits struct {
	mutex sync.Mutex
	waits map[string]topicWait // by service
}

type topicWait struct {
	retry.Wait
	met time.Time
}

func (t *topicWaits) note(service string, cause error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.waits == nil {
		t.waits = map[string]topicWait{}
	}
	now, w := time.Now(), t.waits[service]
	if now.Sub(w.met) > topicWaitLife {
		w.Since = now
	}
	t.waits[service] = topicWait{retry.Wait{Service: service, Since: w.Since, Error: cause.Error()}, now}
}

// TopicWaits returns the outages that have lately held up some of the run's topics.
func (e *Engine) TopicWaits() (waits []retry.Wait) {
	t := &e.topicWaits
	t.mutex.Lock()
	defer t.mutex.Unlock()
	maps.DeleteFunc(t.waits, func(_ string, w topicWait) bool { return time.Since(w.met) > topicWaitLife })
	for _, service := range slices.Sorted(maps.Keys(t.waits)) {
		waits = append(waits, t.waits[service].Wait)
	}
	return waits
}
