package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/app"
)

func newLedger(c *console) *cobra.Command {
	return group("ledger", "Look after a job's ledger", newRebuild(c))
}

func newRebuild(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rebuild [JOB]",
		Short: "Restore a lost or outdated ledger from the job's sink",
		Long: `Restore a lost or outdated ledger from the copy in the job's sink, so that the job carries on
with no gap and no repeat. Stop its workers first. It only previews, unless --execute is given.`,
		Example: "  weir ledger rebuild orders.yaml\n  weir ledger rebuild orders.yaml --execute",
	}
	execute := cmd.Flags().Bool("execute", false, "make the change")
	var options app.RunOptions
	cmd.Flags().StringVar(&options.SpoolDir, "spool-dir", os.TempDir(), "the `FOLDER` for scratch files")
	return jobCommand(c, cmd, func(ctx context.Context, a *app.App) error {
		options.DryRun = !*execute
		rebuilt, err := a.Rebuild(ctx, options)
		if err != nil && !rebuilt.Executed {
			return err
		}
		return errors.Join(err, report(c, rebuilt, describeRebuilt))
	})
}

func describeRebuilt(w io.Writer, r app.Rebuilt) {
	if r.Needless != "" {
		fmt.Fprintf(w, "There is nothing to rebuild: %s.\n", r.Needless)
		return
	}
	if r.LastCommit == nil {
		fmt.Fprintln(w, "The ledger has every commit of this job, but the catalog in its database is behind.")
	} else {
		fmt.Fprintln(w, "PARTITION\tNEXT")
		for _, p := range r.Partitions {
			fmt.Fprintf(w, "%s\t%d\n", p.Partition, p.Next)
		}
		fmt.Fprintf(w, "\nThe sink accounts for %s, in %s up to %s.\n", outcomes(r.Counts), count(r.Commits, "commit"), r.LastCommit.Format(time.RFC3339))
		fmt.Fprintln(w, "Whatever was read after that never became visible, and is read again.")
	}
	if r.Replaces > 0 {
		fmt.Fprintf(w, "That replaces what the ledger has of the job: %s.\n", count(r.Replaces, "commit"))
	}
	for _, table := range r.Tables {
		fmt.Fprintf(w, "The table %s returns to the catalog, as the warehouse has it.\n", table)
	}
	for _, lost := range r.Lost {
		fmt.Fprintln(w, "CANNOT COME BACK:", lost)
	}
	if r.Executed {
		fmt.Fprintln(w, "\nThe ledger is rebuilt.")
	} else {
		fmt.Fprintln(w, previewNotice)
	}
}
