package server

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"
)

const journalEntries, longestEntry = 50, 2000

// Entry is a warning or an error that a job has logged.
type Entry struct {
	At      time.Time `json:"at"` // the latest time
	Level   string    `json:"level"`
	Message string    `json:"message"`
	Count   int64     `json:"count"`
}

// journal keeps a job's latest entries.
type journal struct {
	mutex   sync.Mutex
	entries []Entry // newest first
}

func (j *journal) add(e Entry) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if i := slices.IndexFunc(j.entries, func(old Entry) bool { return old.Message == e.Message }); i >= 0 {
		e.Count += j.entries[i].Count
		j.entries = slices.Delete(j.entries, i, i+1)
	}
	j.entries = slices.Insert(j.entries[:min(len(j.entries), journalEntries-1)], 0, e)
}

func (j *journal) list() []Entry {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return slices.Clone(j.entries)
}

// Enabled implements slog.Handler.
func (*journal) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

// Handle implements slog.Handler.
func (j *journal) Handle(_ context.Context, r slog.Record) error {
	message := r.Message
	for attr := range r.Attrs {
		// Without its attempts an outage is one entry. Another program's output may hold a password.
		if attr.Key != "attempt" && attr.Key != "output" && attr.Value.String() != "" {
			message += fmt.Sprintf("; %s: %s", attr.Key, attr.Value)
		}
	}
	j.add(Entry{r.Time, strings.ToLower(r.Level.String()), fmt.Sprintf("%.*s", longestEntry, message), 1})
	return nil
}

// WithAttrs implements slog.Handler. They would only name the job.
func (j *journal) WithAttrs([]slog.Attr) slog.Handler { return j }

// WithGroup implements slog.Handler.
func (j *journal) WithGroup(string) slog.Handler { return j }
