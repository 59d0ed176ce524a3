package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/ddl"
	"github.com/weir/weir/internal/job"
)

type ddlReport struct {
	Tables []ddl.Table `json:"tables"`
	Note   string      `json:"note,omitempty"` // why there are none
}

var whyNoDDL = map[job.SinkKind]string{
	job.Tables:  "Weir makes this job's SQL table itself, and adds columns to it. There is nothing to run.",
	job.Iceberg: "Weir makes this job's Iceberg table itself, in its catalog. There is nothing to run.",
	job.Handler: "A program handles this job's records, so Weir knows of no table.",
	job.Console: "This job's rows go to standard output, so there is no table.",
}

func newDDL(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ddl [JOB]",
		Short: "Print the Spark, Hive or Trino table that reads a job's files",
		Long: `Print the table for each topic's files, or for a folder that topics share. Columns come
from the job, from what its ledger has inferred, or from a sample. Nothing is created.`,
		Example: "  weir ddl orders.yaml > orders.sql\n  weir ddl orders.yaml --dialect trino",
	}
	name := cmd.Flags().String("dialect", "spark", "whose SQL to print: a `NAME` among spark, hive and trino")
	suggest(cmd, "dialect", "spark", "hive", "trino")
	return jobCommand(c, cmd, func(ctx context.Context, a *app.App) error {
		dialect, err := parseFlag("dialect", *name, ddl.ParseDialect)
		result := ddlReport{Note: whyNoDDL[a.Job.Sink.Kind]}
		if err == nil && result.Note == "" {
			result.Tables, err = a.DDL(ctx, dialect)
		}
		if err != nil {
			return err
		}
		return report(c, result, describeDDL)
	})
}

func describeDDL(w io.Writer, r ddlReport) {
	if r.Note != "" {
		fmt.Fprintln(w, "--", r.Note)
	}
	for i, table := range r.Tables {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprint(w, table.Script())
	}
}
