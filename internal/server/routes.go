package server

import (
	"fmt"
	"net/http"

	"github.com/weir/weir/internal/server/console"
)

// ServeRun answers in the background with one run's probes and metrics.
func (l *Listener) ServeRun(m *Monitor) {
	l.serve(l.basics(m.Unready, func() []Snapshot { return []Snapshot{m.Snapshot()} }))
}

// ServeJobs adds the API and the console. It is ready whatever its jobs do, since that is when it is wanted most.
func (l *Listener) ServeJobs(s *Supervisor) {
	routes := l.basics(func() string { return "" }, s.Snapshots)
	routes.Handle("/api/", l.private(newAPI(s)))
	routes.Handle("/", l.ownHost(console.Handler()))
	l.serve(routes)
}

func (l *Listener) basics(unready func() string, snapshots func() []Snapshot) *http.ServeMux {
	routes := http.NewServeMux()
	// An outage does not fail this one: a restart would mend nothing, and would throw away the batch.
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if reason := unready(); reason != "" {
			http.Error(w, reason, http.StatusServiceUnavailable)
		} else {
			fmt.Fprintln(w, "ok")
		}
	})
	routes.Handle("GET /metrics", l.private(metrics(snapshots)))
	return routes
}
