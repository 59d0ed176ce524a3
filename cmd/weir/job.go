package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
)

// jobCommand makes cmd take a job file, or the flags that stand for one, and do work on that job.
func jobCommand(c *console, cmd *cobra.Command, work func(context.Context, *app.App) error) *cobra.Command {
	var given job.Flags
	flags := cmd.Flags()
	flags.StringSliceVarP(&given.Brokers, "brokers", "b", nil, "in place of JOB: Kafka brokers, as `HOST:PORT,...`")
	flags.StringSliceVarP(&given.Topics, "topic", "t", nil, "in place of JOB: the `TOPIC,...` to read")
	flags.StringVar(&given.Sink, "sink", "", "in place of JOB: where to land, as a path or `URL`")
	flags.StringVar(&given.Ledger, "ledger", "", "in place of JOB: the ledger's `URL` (default sqlite:weir.db)")
	flags.StringVar(&given.Name, "name", "", "in place of JOB: the job's `NAME` (default: its topic)")
	flags.StringVar(&given.Properties, "properties", "", "in place of JOB: a `FILE` of Kafka client properties, for TLS and SASL")
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		j, err := c.loadJob(args, given)
		if err != nil {
			return err
		}
		spoolDir, _ := flags.GetString("spool-dir") // only the commands that build files have it
		a, err := app.Open(j, spoolDir, c.log)
		if err != nil {
			return err
		}
		defer a.Close()
		return work(cmd.Context(), a)
	}
	return cmd
}

func (c *console) loadJob(args []string, given job.Flags) (*job.Job, error) {
	c.job = spellFlags(given)
	if len(args) == 0 {
		return job.FromFlags(given)
	}
	if c.job != "" {
		return nil, halt.Errorf(halt.Usage, "-b, -t, --sink, --ledger, --name and --properties stand for a job file, and cannot go with one").
			Try("put those settings in the file, where ${VAR} can take them from the environment")
	}
	c.job = halt.ShellWord(args[0])
	return job.Load(args[0])
}

func spellFlags(given job.Flags) string {
	var words []string
	add := func(flag, value string) {
		if strings.ContainsAny(value, "@?") { // it may hold a password
			words = append(words, flag, "URL")
		} else if value != "" {
			words = append(words, flag, halt.ShellWord(value))
		}
	}
	add("-b", strings.Join(given.Brokers, ","))
	add("-t", strings.Join(given.Topics, ","))
	add("--sink", given.Sink)
	add("--ledger", given.Ledger)
	add("--name", given.Name)
	add("--properties", given.Properties)
	return strings.Join(words, " ")
}

// positionFlag is a POSITION on the command line. It is read once the job, and so its zone, is known.
type positionFlag struct {
	cmd        *cobra.Command
	name, text string
}

func newPositionFlag(cmd *cobra.Command, name, usage string) *positionFlag {
	f := newTimeFlag(cmd, name, usage)
	suggest(cmd, name, "earliest", "latest")
	return f
}

func newTimeFlag(cmd *cobra.Command, name, usage string) *positionFlag {
	f := &positionFlag{cmd: cmd, name: name}
	cmd.Flags().StringVar(&f.text, name, "", usage)
	return f
}

// read returns nil if the flag was not given. An empty one, as from an unset variable, is refused.
func (f *positionFlag) read(zone *time.Location, now time.Time) (*job.Position, error) {
	if !f.cmd.Flags().Changed(f.name) {
		return nil, nil
	}
	position, err := parseFlag(f.name, f.text, func(text string) (job.Position, error) { return job.ParsePosition(text, zone, now) })
	return &position, err
}

// instant reads a flag that must be given, and must be a time.
func (f *positionFlag) instant(zone *time.Location, now time.Time) (time.Time, error) {
	const fix = "write a time such as 2026-12-01T10:00:00Z, 2026-12-01 or -30d"
	position, err := f.read(zone, now)
	switch {
	case err != nil:
		return time.Time{}, halt.Errorf(halt.Usage, "%w", err).Try(fix)
	case position == nil:
		return time.Time{}, halt.Errorf(halt.Usage, "--%s is needed", f.name).Try(fix)
	case position.Kind != job.AtTime:
		return time.Time{}, halt.Errorf(halt.Usage, "--%s must be an event time here, since buckets go by those", f.name).Try(fix)
	}
	return position.Time, nil
}

const previewNotice = "\nThis is a preview. To make the change, add --execute."

const positionHelp = `
A POSITION is earliest, latest, an offset, a time (2026-12-01T10:00:00Z,
2026-12-01, -2h) or Spark's JSON ('{"orders":{"0":120,"1":-2}}').`
