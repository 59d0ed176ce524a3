package server

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/engine"
	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/retry"
)

const starting = "starting"

// Monitor follows one job through its runs. Reading it never waits for a service.
type Monitor struct {
	file, shellFile string
	preparing       retry.Waits

	mutex    sync.Mutex
	name     string
	app      *app.App
	engine   *engine.Engine
	earlier  engine.Totals // of the runs that have ended
	failure  *Trouble      // it stands until another run has got somewhere
	failedAt time.Time
	badEdit  *Trouble
	restarts int64

	looks
}

// NewMonitor returns the monitor of a job that has yet to start. Next steps call the job shellFile.
func NewMonitor(name, file, shellFile string) *Monitor {
	return &Monitor{name: name, file: file, shellFile: shellFile, looks: looks{wanted: make(chan struct{}, 1)}}
}

func (m *Monitor) change(do func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	do()
}

// Attach makes the monitor stand for a version of its job.
func (m *Monitor) Attach(a *app.App) {
	m.change(func() { m.name, m.app, m.failure, m.badEdit = a.Job.Name, a, nil, nil })
}

// Prepare is the attached job's Prepare, after which the monitor follows the engine.
func (m *Monitor) Prepare(ctx context.Context, o app.RunOptions) (*engine.Engine, error) {
	_, a, _ := m.parts()
	m.follow(nil)
	e, err := a.Prepare(m.preparing.Watch(ctx), o)
	m.follow(e)
	return e, err
}

func (m *Monitor) follow(e *engine.Engine) {
	m.change(func() {
		if m.noteRecovery(); m.engine != nil {
			m.earlier.Include(m.engine.Progress().Totals)
		}
		m.engine = e
	})
}

func (m *Monitor) parts() (name string, _ *app.App, _ *engine.Engine) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.name, m.app, m.engine
}

func (m *Monitor) trouble(err error) *Trouble {
	return &Trouble{Reason: err.Error(), Next: halt.NextStep(err, m.shellFile)}
}

// Snapshot returns the job as it is now, with the latest look at its source and ledger.
func (m *Monitor) Snapshot() Snapshot {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	s := Snapshot{
		Name: m.name, File: m.file, BadEdit: m.badEdit, Restarts: m.restarts,
		Status: m.status, StatusAt: m.statusAt, StatusError: m.statusError, History: slices.Clone(m.history),
	}
	s.Totals.Include(m.earlier)
	if m.app != nil {
		s.Topics, s.Sink = m.app.Job.Source.Names(), m.app.Job.Sink.Name()
	}
	progress := m.progress()
	if s.Totals.Include(progress.Totals); m.engine != nil {
		stopped := m.engine.Stopped()
		for _, topic := range slices.Sorted(maps.Keys(stopped)) {
			t := m.trouble(stopped[topic])
			s.StoppedTopics = append(s.StoppedTopics, Trouble{topic, t.Reason, t.Next})
		}
	}
	s.State, s.Reason, s.Next = m.judge(progress)
	return s
}

func (m *Monitor) progress() engine.Progress {
	if m.engine == nil {
		return engine.Progress{Waits: m.preparing.List()}
	}
	return m.engine.Progress()
}

// judge puts a suspension before an outage, which is often its reason.
func (m *Monitor) judge(p engine.Progress) (_ State, reason, next string) {
	waits := p.Waits
	if m.engine != nil {
		waits = append(waits, m.engine.TopicWaits()...)
	}
	switch m.noteRecovery(); {
	case m.suspension != nil && (m.failure == nil || p.Begun):
		return Suspended, m.suspension.Note, ""
	case len(waits) > 0:
		return Waiting, fmt.Sprintf("waiting for the %s since %s: %s", waits[0].Service, waits[0].Since.UTC().Format(time.RFC3339), waits[0].Error), ""
	case m.failure != nil:
		return Failed, m.failure.Reason, m.failure.Next
	case !p.Begun:
		return Waiting, starting, ""
	case m.caughtUp():
		return Idle, "", ""
	}
	return Running, "", ""
}

func (m *Monitor) caughtUp() bool { return m.status != nil && m.statusError == "" && m.status.Lag == 0 }

// noteRecovery forgets a failure once a run has committed records, or has none to commit. Merely starting proves nothing.
func (m *Monitor) noteRecovery() {
	if p := m.progress(); p.Begun && (p.Read() > 0 || m.caughtUp() && m.statusAt.After(m.failedAt)) {
		m.failure = nil
	}
}

// Unready says why the run is not landing, or nothing if it is. It names no job, host or error, since anyone may ask.
func (m *Monitor) Unready() string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	switch p := m.progress(); {
	case len(p.Waits) > 0:
		return "waiting for the " + p.Waits[0].Service
	case !p.Begun:
		return starting
	}
	return ""
}
