package server

import (
	"fmt"
	"net/http"

	"github.com/weir/weir/internal/engine"
)

// Probes answers an orchestrator's questions about a run. The answers name no job, host or error, since anyone may ask.
func Probes(progress func() engine.Progress) http.Handler {
	routes := http.NewServeMux()
	// An outage does not fail this one: a restart would mend nothing, and would throw away the batch.
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		switch p := progress(); {
		case len(p.Waits) > 0:
			http.Error(w, "waiting for the "+p.Waits[0].Service, http.StatusServiceUnavailable)
		case !p.Begun:
			http.Error(w, "starting", http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	})
	return routes
}
