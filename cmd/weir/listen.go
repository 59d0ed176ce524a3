package main

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/engine"
	"github.com/weir/weir/internal/server"
)

// listen answers for the command's run, if --listen asks for that.
func (c *console) listen(cmd *cobra.Command) (stop func(), err error) {
	address, err := optionalFlag(cmd, "listen", server.ParseAddress)
	if err != nil || address == "" {
		return func() {}, err
	}
	return server.Listen(address, server.Probes(func() engine.Progress {
		if e := c.running.Load(); e != nil {
			return e.Progress()
		}
		return engine.Progress{}
	}), c.log)
}
