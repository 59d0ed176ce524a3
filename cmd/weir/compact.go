package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/job"
)

func newCompact(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compact [JOB]",
		Short: "Merge an Iceberg table's small files, and expire its old snapshots",
		Long: `Merge the small files that the job has landed in its Iceberg tables, expire old snapshots, and
delete the files that only those held. The job and other writers may be running.`,
		Example: "  weir compact orders.yaml\n  weir compact orders.yaml --keep 6h",
	}
	age := cmd.Flags().String("keep", "", "keep the snapshots of this `DURATION` (default: as the table says, or 5d)")
	var options app.RunOptions
	cmd.Flags().StringVar(&options.SpoolDir, "spool-dir", os.TempDir(), "the `FOLDER` in which files are merged")
	return jobCommand(c, cmd, func(ctx context.Context, a *app.App) error {
		var keep *time.Duration
		if cmd.Flags().Changed("keep") {
			given, err := parseFlag("keep", *age, job.ParseDuration)
			if keep = &given; err != nil {
				return err
			}
		}
		compacted, err := a.Compact(ctx, keep, options)
		if err != nil {
			return err
		}
		return report(c, compacted, describeCompacted)
	})
}

func describeCompacted(w io.Writer, c app.Compacted) {
	if len(c.Tables) == 0 {
		fmt.Fprintln(w, "The job has made no table yet.")
	}
	for _, t := range c.Tables {
		fmt.Fprintf(w, "%s: merged %s into %d, expired %s, and deleted %s that only they held.\n", t.Table,
			count(int64(t.Sources), "small file"), t.Merged, count(int64(t.Expired), "snapshot"), count(int64(t.Deleted), "file"))
		if t.Skipped > 0 {
			fmt.Fprintf(w, "  Not merged: %s that another writer has changed or deleted rows from. Rewrite those with that engine.\n", count(int64(t.Skipped), "small file"))
		}
	}
}
