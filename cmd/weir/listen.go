package main

import (
	"github.com/spf13/cobra"
	"sync/atomic"

	"github.com/weir/weir/internal/engine"
	"github.com/weir/weir/internal/retry"
	"github.com/weir/weir/internal/server"
)

// listen answers for the command's run, if --listen asks for that.
func (c *console) listen(cmd *cobra.Command) (stop func(), err error) {
	address, err := optionalFlag(cmd, "listen", server.ParseAddress)
	if err != nil || address == "" {
		return func() {}, err
	}
	return server.Listen(address, server.Probes(c.running.progress), c.log)
}

// watched is the command's run, from before it has an engine.
type watched struct {
	starting retry.Waits
	engine   atomic.Pointer[engine.Engine]
}

func (w *watched) progress() engine.Progress {
	if e := w.engine.Load(); e != nil {
		return e.Progress()
	}
	return engine.Progress{Waits: w.starting.List()}
}
