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
	"github.com/weir/weir/internal/halt"
)

// bucketsShown is how many buckets a preview lists before it counts the rest.
const bucketsShown = 50

func newRedo(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "redo [JOB] --from TIME --to TIME",
		Short: "Land some buckets of time again with today's job file, in place of their old files",
		Long: `Land the buckets that hold any event time from --from up to --to again, from Kafka and with
today's job file, and delete their old files. It only previews, unless --execute is given.
It refuses if Kafka has lost any of their records. The job may be running.`,
		Example: "  weir redo orders.yaml --from 2026-12-01 --to 2026-12-02\n  weir redo orders.yaml --from 2026-12-01 --to 2026-12-02 --execute",
	}
	from, to := newTimeFlag(cmd, "from", "the first event `TIME`"), newTimeFlag(cmd, "to", "the event `TIME` to stop before")
	execute := cmd.Flags().Bool("execute", false, "make the change")
	options := app.RunOptions{Memory: app.DefaultMemory}
	cmd.Flags().StringVar(&options.SpoolDir, "spool-dir", os.TempDir(), "the `FOLDER` in which files are built; it must hold all of the new ones")
	return jobCommand(c, cmd, func(ctx context.Context, a *app.App) error {
		zone, now := a.Job.Default.Time.Zone, time.Now()
		start, fromErr := from.instant(zone, now)
		end, toErr := to.instant(zone, now)
		if err := errors.Join(fromErr, toErr); err != nil {
			return err
		}
		if !start.Before(end) {
			return halt.Errorf(halt.Usage, "--from must lie before --to, which the range stops short of").Try("for one day, write --from 2026-12-01 --to 2026-12-02")
		}
		app.LimitMemory(options.Memory)
		options.DryRun = !*execute
		redone, err := a.Redo(ctx, start, end, options)
		if err != nil {
			return err
		}
		return report(c, redone, describeRedone)
	})
}

func describeRedone(w io.Writer, r app.Redone) {
	if len(r.Buckets) > 0 {
		fmt.Fprintln(w, "BUCKET\tOLD FILES\tOLD ROWS")
		for _, b := range r.Buckets[:min(len(r.Buckets), bucketsShown)] {
			fmt.Fprintf(w, "%s\t%d\t%d\n", b.Bucket, b.Files, b.Rows)
		}
		if more := len(r.Buckets) - bucketsShown; more > 0 {
			fmt.Fprintf(w, "and %d more\n", more)
		}
		fmt.Fprintln(w)
	}
	tense := "would have"
	if r.Executed {
		tense = "now have"
	}
	fmt.Fprintf(w, "The buckets from %s up to %s %s %s, in place of %s in %s.\n", r.From.Format(time.RFC3339), r.To.Format(time.RFC3339),
		tense, count(r.Rows, "row"), count(r.OldRows, "row"), count(r.OldFiles, "file"))
	if r.Replayed > 0 {
		fmt.Fprintf(w, "That includes %s that the job now accepts.\n", count(r.Replayed, "reject"))
	}
	if r.Rejected > 0 {
		fmt.Fprintf(w, "The job now rejects %s. The first is %s\n", count(r.Rejected, "more record"), excerpt([]byte(r.FirstReject)))
	}
	if !r.Executed {
		fmt.Fprintln(w, "Readers see the old files until the new ones are ready. Then the old are deleted before the new appear,\nso for that moment rows are missing, and none is ever there twice. The seals are revised last.")
		fmt.Fprintln(w, previewNotice)
	}
}
