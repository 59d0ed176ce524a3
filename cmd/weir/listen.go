package main

import (
	"context"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/server"
)

const defaultAddress = "127.0.0.1:8080"

func addListenFlags(cmd *cobra.Command, address, usage string) {
	cmd.Flags().String("listen", address, usage+"; beyond loopback, set a token in "+server.TokenVariable)
	cmd.Flags().String("tls-cert", "", "listen with TLS, and the certificates in this PEM `FILE`")
	cmd.Flags().String("tls-key", "", "the PEM `FILE` of their key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
}

func (c *console) listen(cmd *cobra.Command, needsToken bool) (*server.Listener, error) {
	text := func(flag string) string { return cmd.Flag(flag).Value.String() }
	address, err := parseFlag("listen", text("listen"), server.ParseAddress)
	if err != nil {
		return nil, err
	}
	token := strings.TrimSpace(os.Getenv(server.TokenVariable)) // one from a file often ends in a line break
	if err := os.Unsetenv(server.TokenVariable); err != nil {   // on_seal would inherit it
		return nil, err
	}
	return server.Endpoint{Address: address, Token: token, CertFile: text("tls-cert"), KeyFile: text("tls-key")}.Listen(needsToken, c.log)
}

// listenForRun answers for the command's run, if --listen asks for that.
func (c *console) listenForRun(ctx context.Context, cmd *cobra.Command, a *app.App) (stop func(), err error) {
	if !cmd.Flags().Changed("listen") {
		return func() {}, nil
	}
	listener, err := c.listen(cmd, false)
	if err != nil {
		return nil, err
	}
	c.monitor = server.NewMonitor(a.Job.Name, "", c.job)
	c.monitor.Attach(a)
	listener.ServeRun(c.monitor)
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { c.monitor.Watch(ctx) })
	return func() {
		cancel()
		listener.Close()
		watching.Wait()
	}, nil
}
