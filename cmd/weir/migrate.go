package main

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/migrate"
)

func newMigrate(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate FILE...",
		Short: "Print a job file for an older tool's settings",
		Long: `Print a job file for one of these, with each setting that it could not carry over listed at the top:

  - a file of TOPIC=TIME_FIELD lines and its consumer's properties, with -b, --sink and --zone;
  - a Kafka Connect HDFS or S3 sink, as properties or JSON, with its worker's properties or -b;
  - a Druid Kafka supervisor spec, with --sink.

A flag takes the place of what the files say. Passwords become ${VARIABLES}. Nothing is connected to.`,
		Example: `  weir migrate topics.properties consumer.properties -b kafka:9092 --sink hdfs://namenode:8020/kafka --zone Asia/Shanghai > logs.yaml
  weir migrate worker.properties hdfs-sink.properties > orders.yaml
  weir migrate supervisor.json --sink sqlite:views.db > views.yaml`,
		Args: cobra.MinimumNArgs(1),
	}
	var flags migrate.Flags
	cluster := newClusterFlags(cmd)
	cmd.Flags().StringVar(&flags.Sink, "sink", "", "the `URL` that the job should land in")
	cmd.Flags().StringVar(&flags.Zone, "zone", "", "the time `ZONE` of its files and folders, such as Asia/Shanghai")
	cmd.Flags().StringVar(&flags.Name, "name", "", "the job's `NAME`")
	cmd.RunE = func(_ *cobra.Command, paths []string) (err error) {
		if flags.Brokers = cluster.brokers; cluster.properties != "" {
			if flags.Properties, err = filepath.Abs(cluster.properties); err != nil { // the job file may be saved anywhere
				return err
			}
		}
		result, err := migrate.Files(paths, flags)
		if err != nil {
			return err
		}
		if c.json {
			return printJSON(c.stdout, result)
		}
		if _, err = io.WriteString(c.stdout, result.Job); err == nil {
			fmt.Fprintf(c.stderr, "%s not carried over, and %s: see the top of the job file.\n", count(int64(len(result.Left)), "setting"), count(int64(len(result.Notes)), "note"))
		}
		return err
	}
	return cmd
}
