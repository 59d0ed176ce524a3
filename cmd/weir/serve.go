package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/server"
)

func newServe(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve DIR",
		Short: "Run every job file in a folder, with a console, an API and metrics",
		Long: `Run every .yaml and .yml file in a folder, with a console, an API and metrics.
Files may come, go and change meanwhile. A job that fails is started again, and
one whose edit is refused goes on as it was.`,
		Example:           "  weir serve jobs\n  WEIR_TOKEN=$(cat token) weir serve jobs --listen :8443 --tls-cert cert.pem --tls-key key.pem",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	means := addMeansFlags(cmd)
	addListenFlags(cmd, defaultAddress, "answer at this `HOST:PORT`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := means()
		if err != nil {
			return err
		}
		listener, err := c.listen(cmd, true)
		if err != nil {
			return err
		}
		defer listener.Close()
		wait, err := c.supervise(cmd.Context(), args[0], options, listener)
		if err == nil {
			wait()
		}
		return err
	}
	return cmd
}

// supervise runs a folder's jobs in the background, until ctx ends.
func (c *console) supervise(ctx context.Context, dir string, options app.RunOptions, listener *server.Listener) (wait func(), err error) {
	options.Stdout = c.stdout
	supervisor, err := server.NewSupervisor(dir, options, c.log)
	if err != nil {
		return nil, err
	}
	app.LimitMemory(options.Memory)
	wait = supervisor.Start(ctx)
	listener.ServeJobs(supervisor)
	return wait, nil
}
