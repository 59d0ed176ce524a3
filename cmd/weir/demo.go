package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/audit"
	"github.com/weir/weir/internal/demo"
	"github.com/weir/weir/internal/job"
)

type demoReport struct {
	Broker  string        `json:"broker"`
	JobFile string        `json:"job_file"`
	Lake    string        `json:"lake"`
	Run     *runSummary   `json:"run"`
	Audit   *audit.Report `json:"audit"`
	Serving bool          `json:"serving"`
}

func newDemo(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Land sample events from an embedded broker as Parquet, and audit them",
		Example: "  weir demo\n  weir demo --serve",
		Args:    cobra.NoArgs,
	}
	dir := cmd.Flags().String("dir", "weir-demo", "the `FOLDER` for the demo's job, ledger and output; an earlier demo's are replaced")
	serve := cmd.Flags().Bool("serve", false, "then keep the broker and a trickle of events going, until stopped")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		d, err := demo.Start(ctx, *dir)
		if err != nil {
			return err
		}
		defer d.Close()
		c.job = shellWord(d.JobFile)
		result := demoReport{Broker: d.Broker, JobFile: d.JobFile, Lake: d.Lake, Serving: *serve}
		if result.Run, result.Audit, err = c.landAndAudit(ctx, d.JobFile); err != nil {
			return err
		}
		if err := report(c, result, describeDemo); err != nil || !*serve {
			return err
		}
		return d.Trickle(ctx)
	}
	return cmd
}

func (c *console) landAndAudit(ctx context.Context, jobFile string) (*runSummary, *audit.Report, error) {
	j, err := job.Load(jobFile)
	if err != nil {
		return nil, nil, err
	}
	a, err := app.Open(j, "", c.log)
	if err != nil {
		return nil, nil, err
	}
	defer a.Close()
	summary, err := c.run(ctx, a, app.RunOptions{
		To: &job.Position{Kind: job.Latest}, Memory: defaultMemory, SpoolDir: os.TempDir(), DrainTimeout: defaultDrainTimeout,
	})
	if err != nil {
		return nil, nil, err
	}
	audited, err := a.Audit(ctx)
	return summary, audited, err
}

func describeDemo(w io.Writer, r demoReport) {
	jobFile := shellWord(r.JobFile)
	fmt.Fprintf(w, "\nAn embedded Kafka broker holds a shop's events of the last hours, a few of them broken.\n")
	fmt.Fprintf(w, "\n$ weir run %s --to latest\n", jobFile)
	describeRun(w, *r.Run)
	fmt.Fprintf(w, "\n$ weir audit %s\n", jobFile)
	describeAudit(w, r.Audit)
	fmt.Fprintf(w, "\nThe hourly Parquet files are under %s.\n", r.Lake)
	if !r.Serving {
		fmt.Fprintf(w, "Next, read %s, or keep the broker up to try the other commands:\n  weir demo --serve\n", r.JobFile)
		return
	}
	fmt.Fprintf(w, "The broker is at %s, and events keep coming until Ctrl-C. In another terminal, try:\n", r.Broker)
	fmt.Fprintf(w, "  weir status %s\t# the lag grows\n", jobFile)
	fmt.Fprintf(w, "  weir run %s\t# follow the topic; kill it as rudely as you like\n", jobFile)
	fmt.Fprintf(w, "  weir audit %s\t# nothing is lost or doubled\n", jobFile)
}
