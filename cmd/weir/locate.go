package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/audit/deep"
	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/record"
)

var recordAddress = regexp.MustCompile(`^([^/@\s]+)/(\d+)@(\d+)$`)

func newLocate(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "locate [JOB] TOPIC/PARTITION@OFFSET",
		Short: "Say where a record went",
		Long: `Say where a record went: its commit, and its file and row, or why it has none.
If Kafka no longer holds the record, it names the files that it may be in.`,
		Example: "  weir locate orders.yaml orders/3@1200",
	}
	var p record.Partition
	var offset int64
	options := app.RunOptions{Memory: app.DefaultMemory}
	cmd.Flags().StringVar(&options.SpoolDir, "spool-dir", os.TempDir(), "the `FOLDER` for copies of the files being read")
	runJob := jobCommand(c, cmd, func(ctx context.Context, a *app.App) error {
		location, err := a.Locate(ctx, p, offset, options)
		if err != nil {
			return err
		}
		return report(c, location, describeLocation)
	}).RunE
	cmd.Args = cobra.RangeArgs(1, 2)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		last := len(args) - 1
		if p, offset, err = parseAddress(args[last]); err != nil {
			return err
		}
		return runJob(cmd, args[:last])
	}
	return cmd
}

func parseAddress(text string) (record.Partition, int64, error) {
	if parts := recordAddress.FindStringSubmatch(text); parts != nil {
		number, numberErr := strconv.ParseInt(parts[2], 10, 32)
		offset, offsetErr := strconv.ParseInt(parts[3], 10, 63)
		if numberErr == nil && offsetErr == nil {
			return record.Partition{Topic: parts[1], Number: int32(number)}, offset, nil
		}
	}
	return record.Partition{}, 0, halt.Errorf(halt.Usage, "%q does not name a record", text).Try("end the command with TOPIC/PARTITION@OFFSET, as in orders/3@1200")
}

var outcomePhrases = map[deep.Outcome]string{
	deep.Landed: "landed", deep.Rejected: "was rejected", deep.Dropped: "was dropped", deep.Read: "was read",
	deep.Forgotten: "is forgotten", deep.NoRecord: "is no record", deep.Unread: "has not been read",
	deep.Lost: "was lost to retention, and passed over", deep.Skipped: "was skipped by a reset", deep.External: "was left to another program",
}

var statePhrases = map[deep.State]string{
	deep.Unpublished: " (not yet visible; any run publishes it)",
	deep.Hidden:      " (a hidden piece, until its bucket is sealed)",
	deep.GivenUp:     " (forgotten)",
	deep.InDatabase:  " (a part of weir_rejects)",
}

func describeLocation(w io.Writer, l *deep.Location) {
	for _, fate := range l.Fates {
		fmt.Fprintf(w, "%s@%d %s", l.Partition, l.Offset, outcomePhrases[fate.Outcome])
		if fate.Commit > 0 {
			fmt.Fprintf(w, " (commit %d)", fate.Commit)
		}
		if fate.Reason != "" {
			fmt.Fprintf(w, ": %s", excerpt([]byte(fate.Reason)))
		}
		fmt.Fprintln(w)
		if fate.Table != "" {
			fmt.Fprintln(w, "  table", fate.Table)
		}
		for _, place := range fate.Files {
			if fmt.Fprint(w, "  "); !fate.Exact {
				fmt.Fprint(w, "perhaps ")
			}
			if place.Row > 0 {
				fmt.Fprintf(w, "row %d of ", place.Row)
			} else {
				fmt.Fprint(w, "in ")
			}
			fmt.Fprintln(w, place.Path+statePhrases[place.State])
		}
	}
}
