package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
)

const (
	maxSampled   = 100_000
	excerptBytes = 2000
)

func newSample(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sample [JOB]",
		Short: "Show records beside the rows that the job makes of them",
		Long: `Show records beside the rows that the job makes of them, with each one's event time and
bucket, or its reason for rejection. It uses only the source, and writes and moves nothing.
` + positionHelp,
		Example: "  weir sample orders.yaml\n  weir sample orders.yaml --from -5m -n 100\n  weir sample -b localhost:9092 -t orders",
		PreRunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && !cmd.Flags().Changed("sink") {
				return cmd.Flags().Set("sink", ".") // it is never used
			}
			return nil
		},
	}
	n := cmd.Flags().IntP("count", "n", 10, "how many records to show, shared among the partitions")
	from := newPositionFlag(cmd, "from", "the `POSITION` to read from (default earliest)")
	return jobCommand(c, cmd, func(ctx context.Context, a *app.App) error {
		if *n < 1 || *n > maxSampled {
			return halt.Errorf(halt.Usage, "-n must be from 1 to %d", maxSampled).Try("to see more, use weir consume")
		}
		position, err := from.read(a.Job.Default.Time.Zone, time.Now())
		if err != nil {
			return err
		}
		sample, err := a.Sample(ctx, *cmp.Or(position, &job.Position{Kind: job.Earliest}), *n, app.MaxSampleBytes)
		if err != nil {
			return err
		}
		return report(c, sample, describeSample)
	})
}

func describeSample(w io.Writer, s app.Sample) {
	for _, r := range s.Records {
		fmt.Fprintf(w, "%s@%d\n", r.Partition, r.Offset)
		if r.KeyBase64 != nil {
			fmt.Fprintf(w, "  key       %s\n", excerpt(r.KeyBase64))
		}
		if r.ValueBase64 != nil {
			fmt.Fprintf(w, "  value     %s\n", excerpt(r.ValueBase64))
		}
		if r.Row == nil {
			fmt.Fprintf(w, "  %-8s  %s\n\n", r.Outcome, excerpt([]byte(r.Reason)))
			continue
		}
		fmt.Fprintf(w, "  row       %s\n  time      %s\n", excerpt(r.Row), r.EventTime.Format(time.RFC3339Nano))
		if r.Bucket != "" {
			fmt.Fprintf(w, "  bucket    %s\n", excerpt([]byte(r.Bucket)))
		}
		fmt.Fprintln(w)
	}
	for _, topic := range slices.Sorted(maps.Keys(s.Columns)) {
		if len(s.Columns[topic]) > 0 {
			fmt.Fprintf(w, "Columns of %s:\n", topic)
			for _, column := range s.Columns[topic] {
				fmt.Fprintf(w, "  %s\t%s\n", excerpt([]byte(column.Name)), excerpt([]byte(column.Type)))
			}
			fmt.Fprintln(w)
		}
	}
	if s.Read == 0 {
		fmt.Fprintln(w, "There are no committed records from there on.")
		return
	}
	fmt.Fprintf(w, "A run would make this of %s.\n", outcomes(s.Counts))
}

// excerpt shows the start of any bytes on one line, with escapes for those that a terminal would act on or hide.
func excerpt(data []byte) string {
	var text strings.Builder
	for len(data) > 0 && text.Len() < excerptBytes {
		r, size := utf8.DecodeRune(data)
		if quoted := strconv.Quote(string(data[:size])); strconv.IsPrint(r) && r != utf8.RuneError {
			text.WriteRune(r)
		} else {
			text.WriteString(quoted[1 : len(quoted)-1])
		}
		data = data[size:]
	}
	if len(data) > 0 {
		fmt.Fprintf(&text, "... and %s more", size(int64(len(data))))
	}
	return text.String()
}
