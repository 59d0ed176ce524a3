package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/offsets"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
)

func newImport(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import [JOB] --from-table URL | --from-group NAME | --from-spark PATH | --from-connect URL",
		Short: "Start a job where another program has stopped",
		Long: `Start a job where another program has stopped. Stop that program first. It only
previews, unless --execute is given. No run lands what lies below the offsets, and the
audit lists that as external.`,
		Example: `  weir offsets import orders.yaml --from-table mysql://weir@db/spark --table offset_manager --group orders
  weir offsets import orders.yaml --from-spark hdfs://namenode:8020/checkpoints/orders --execute`,
	}
	origins := newOriginFlags(cmd)
	var options app.ImportOptions
	flags := cmd.Flags()
	flags.BoolVar(&options.AllowMissing, "allow-missing", false, "start a partition that has no offset at its earliest")
	flags.StringVar(&options.Note, "note", "", "the reason, as `TEXT` for the audit to show")
	flags.BoolVar(&options.Execute, "execute", false, "make the change")
	return jobCommand(c, cmd, func(ctx context.Context, a *app.App) error {
		origin, err := origins.open(a)
		if err != nil {
			return err
		}
		defer origin.Close()
		result, err := a.Import(ctx, origin, options)
		if err != nil {
			return err
		}
		return report(c, result, describeImport)
	})
}

// originFlags are the flags that each name an origin.
type originFlags struct{ table tableFlags }

func newOriginFlags(cmd *cobra.Command) originFlags {
	flags := cmd.Flags()
	flags.String("from-group", "", "the `NAME` of a consumer group on the job's cluster")
	flags.String("from-spark", "", "the `PATH` or hdfs:// URL of a checkpoint's folder, or of a file of Spark's JSON")
	flags.String("from-connect", "", "the hdfs:// `URL` or path of the topics.dir of Kafka Connect's HDFS sink")
	return originFlags{newTableFlags(cmd, "from-table", "the `URL` of a database with a table of offsets")}
}

func (f originFlags) open(a *app.App) (offsets.Origin, error) {
	cmd := f.table.cmd
	openers := map[string]func() (offsets.Origin, error){
		"from-table": func() (offsets.Origin, error) { return f.table.open() },
		"from-group": func() (offsets.Origin, error) {
			name, err := optionalFlag(cmd, "from-group", parseName)
			if err != nil {
				return nil, err
			}
			return a.OpenGroup(name)
		},
		"from-spark": func() (offsets.Origin, error) {
			folder, err := openFolder(a, cmd, "from-spark")
			return offsets.Spark{Folder: folder}, err
		},
		"from-connect": func() (offsets.Origin, error) {
			folder, err := openFolder(a, cmd, "from-connect")
			return offsets.Connect{Folder: folder}, err
		},
	}
	names := slices.Sorted(maps.Keys(openers))
	given := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !cmd.Flags().Changed(name) })
	if len(given) != 1 {
		return nil, halt.Errorf(halt.Usage, "give exactly one of --%s", strings.Join(names, ", --")).Try("%s --help", cmd.CommandPath())
	}
	if err := f.table.check(); err != nil {
		return nil, err
	}
	return openers[given[0]]()
}

func openFolder(a *app.App, cmd *cobra.Command, flag string) (offsets.Folder, error) {
	u, err := optionalFlag(cmd, flag, offsets.ParsePath)
	if err != nil {
		return offsets.Folder{}, err
	}
	return a.OpenFolder(u)
}

func describeImport(w io.Writer, r app.Import) {
	fmt.Fprintf(w, "From %s:\n\nPARTITION\tNEXT\tEND\tEFFECT\n", r.Origin)
	for _, h := range r.Partitions {
		fmt.Fprintf(w, "%s\t%d\t%d\t%s\n", h.Partition, h.Next, h.End, describeHandover(h, r.Already))
	}
	describeWarnings(w, r.Warnings)
	switch {
	case r.Already:
		fmt.Fprintln(w, "The job already started from these offsets, so nothing is changed.")
	case r.Executed:
		fmt.Fprintln(w, "The offsets are imported.")
	default:
		fmt.Fprintln(w, "This is a preview. To make the change, add --execute.")
	}
}

func describeHandover(h plan.Handover, already bool) string {
	effect := "starts at the earliest offset"
	if h.External {
		effect = fmt.Sprintf("%s are external", record.Span{Next: h.Next})
	}
	if lost := (record.Span{First: h.Next, Next: h.Earliest}); !lost.Empty() && !already {
		effect += fmt.Sprintf("; %s are lost", lost)
	}
	return effect
}
