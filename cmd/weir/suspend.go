package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/app"
)

func newSuspend(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suspend [JOB]",
		Short: "Make every worker of a job commit what it has read, and wait",
		Long: `Make every worker of a job commit what it has read, and wait. They notice within
5 s. The ledger holds the suspension, so it outlasts restarts, until weir resume.`,
		Example: `  weir suspend orders.yaml --note "HDFS upgrade"`,
	}
	note := cmd.Flags().String("note", "", "`TEXT` that says why, for weir status and the console")
	return jobCommand(c, cmd, func(ctx context.Context, a *app.App) error {
		result, err := a.Suspend(ctx, *note)
		if err != nil {
			return err
		}
		return report(c, result, describeSuspended)
	})
}

func newResume(c *console) *cobra.Command {
	return jobCommand(c, &cobra.Command{
		Use:     "resume [JOB]",
		Short:   "Let a suspended job's workers carry on",
		Example: "  weir resume orders.yaml",
	}, func(ctx context.Context, a *app.App) error {
		result, err := a.Resume(ctx)
		if err != nil {
			return err
		}
		return report(c, result, describeSuspended)
	})
}

func describeSuspended(w io.Writer, s app.Suspended) {
	switch suspended := s.Suspended != nil; {
	case suspended && s.Changed:
		fmt.Fprintf(w, "Job %s is suspended. Within 5 s its workers commit what they have read, and wait.\n", s.Job)
	case suspended:
		fmt.Fprintf(w, "Job %s was already suspended.\n", s.Job)
	case s.Changed:
		fmt.Fprintf(w, "Job %s is resumed. Its workers carry on within 5 s.\n", s.Job)
	default:
		fmt.Fprintf(w, "Job %s was not suspended.\n", s.Job)
	}
}
