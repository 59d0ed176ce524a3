package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/app"
)

func newStatus(c *console) *cobra.Command {
	return jobCommand(c, &cobra.Command{
		Use:     "status [JOB]",
		Short:   "Show a job's offsets, lag and unfinished spans, whether or not it is running",
		Example: "  weir status orders.yaml\n  weir status orders.yaml --json | jq .lag",
	}, func(ctx context.Context, a *app.App) error {
		status, err := a.Status(ctx)
		if status.Job == "" {
			return err
		}
		return errors.Join(err, report(c, status, describeStatus))
	})
}

func describeStatus(w io.Writer, s app.Status) {
	fmt.Fprintln(w, "PARTITION\tNEXT\tEND\tLAG")
	for _, p := range s.Partitions {
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\n", p.Partition, p.Next, p.End, p.Lag)
	}
	if s.LastCommit == nil {
		fmt.Fprintf(w, "\nJob %s has not run yet. Lag: %s.\n", s.Job, count(s.Lag, "offset"))
		return
	}
	fmt.Fprintf(w, "\nJob %s has read %s.\n", s.Job, outcomes(s.Counts))
	fmt.Fprintf(w, "Lag: %s. Last commit: %s.\n", count(s.Lag, "offset"), humanize.Time(*s.LastCommit))
	if s.Suspended != nil {
		fmt.Fprintf(w, "Suspended %s, until weir resume. %s\n", humanize.Time(s.Suspended.Since), s.Suspended.Note)
	}
	for _, mark := range s.Watermarks {
		fmt.Fprintf(w, "Watermark of %s: %s.\n", mark.Topic, describeWatermark(mark))
	}
	describeSeals(w, s.Seals)
	for _, u := range s.Unfinished {
		taker := "a run with --to, or with a --from at or below it,"
		if u.Followed {
			taker = "the next run"
		}
		fmt.Fprintf(w, "Unfinished: %s offsets %s; %s lands it.\n", u.Partition, u.Span, taker)
	}
	for _, u := range s.Unasked {
		fmt.Fprintf(w, "Not asked for: %s offsets %s; a run with a --from at or below it lands it.\n", u.Partition, u.Span)
	}
	if s.Unpublished > 0 {
		fmt.Fprintf(w, "Not yet visible: the files of %s; any run publishes them.\n", count(int64(s.Unpublished), "commit"))
	}
}

func describeSeals(w io.Writer, s app.Seals) {
	if s.OldestUnsealed != nil {
		fmt.Fprintf(w, "Awaiting a seal: %s, the oldest from %s.\n", count(int64(s.Unsealed), "bucket"), s.OldestUnsealed.Format(time.RFC3339))
	}
	if s.HiddenPieces > 0 {
		fmt.Fprintf(w, "Hidden until then: %s.\n", count(s.HiddenPieces, "piece"))
	}
	if s.Late > 0 {
		fmt.Fprintf(w, "Late: %s landed after a seal, and revised it.\n", count(s.Late, "row"))
	}
	if s.Unannounced > 0 {
		fmt.Fprintf(w, "on_seal has yet to succeed for %s; any run calls it.\n", count(int64(s.Unannounced), "seal"))
	}
}

func describeWatermark(mark app.TopicWatermark) string {
	switch {
	case mark.Idle && mark.Events != nil:
		return "the clock, since it is idle; its newest event is from " + mark.Events.Format(time.RFC3339)
	case mark.Idle:
		return "the clock, since it is idle"
	case mark.Watermark == nil:
		return "not known until each partition has landed a record"
	default:
		return mark.Watermark.Format(time.RFC3339)
	}
}
