package retry

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// Wait is an outage that is being waited out.
type Wait struct {
	Service string    `json:"service"`
	Since   time.Time `json:"since"`
	Error   string    `json:"error"` // the latest
}

// Waits knows what a run is waiting for.
type Waits struct {
	mutex sync.Mutex
	open  []*Wait // oldest first
}

type waitsKey struct{}

// Watch returns a context under which Forever notes its waits in w.
func (w *Waits) Watch(ctx context.Context) context.Context {
	return context.WithValue(ctx, waitsKey{}, w)
}

func waitsOf(ctx context.Context) *Waits {
	if w, watched := ctx.Value(waitsKey{}).(*Waits); watched {
		return w
	}
	return &Waits{}
}

// List returns the oldest wait for each service.
func (w *Waits) List() []Wait {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var list []Wait
	for _, wait := range w.open {
		if !slices.ContainsFunc(list, func(older Wait) bool { return older.Service == wait.Service }) {
			list = append(list, *wait)
		}
	}
	return list
}

// Note begins a wait, or gives it its latest cause.
func (w *Waits) Note(wait *Wait, service string, cause error) {
	if outage, ok := errors.AsType[*Outage](cause); ok {
		service = outage.Service
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if wait.Service, wait.Error = service, cause.Error(); !slices.Contains(w.open, wait) {
		wait.Since, w.open = time.Now(), append(w.open, wait)
	}
}

// End ends a wait, if it has begun.
func (w *Waits) End(wait *Wait) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.open = slices.DeleteFunc(w.open, func(open *Wait) bool { return open == wait })
}
