package app

import (
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/sink/aggregate"
	"github.com/weir/weir/internal/sink/console"
	"github.com/weir/weir/internal/sink/dedupe"
	"github.com/weir/weir/internal/sink/files"
	"github.com/weir/weir/internal/sink/program"
	"github.com/weir/weir/internal/sink/rejects"
	"github.com/weir/weir/internal/sink/table"
)

// closingMemory is for building the files of complete windows, beside the lanes.
const closingMemory = 8 << 20

// sink returns the job's sink, inside its aggregate and its dedupe. Only one that builds batches needs options.
func (a *App) sink(o RunOptions) sink.Sink {
	s := a.destination(o)
	if a.Job.Aggregate.Window != "" {
		s = &aggregate.Sink{Sink: s, Job: a.Job, Ledger: a.Ledger, Buckets: a.layout.Columns(), Memory: closingMemory}
	}
	if a.Map != nil {
		s = program.Mapped{Sink: s}
	}
	if len(a.Job.Dedupe.Key) > 0 {
		s = &dedupe.Sink{Sink: s, Job: a.Job, Ledger: a.Ledger}
	}
	return s
}

func (a *App) destination(o RunOptions) sink.Sink {
	j, shelf := a.Job, rejects.Shelf{Ledger: a.Ledger}
	switch j.Sink.Kind {
	case job.Tables:
		s := &table.Sink{Shelf: shelf, Job: j, Key: j.Sink.Key, Results: j.Aggregate.Window != "", DryRun: o.DryRun, Log: a.log}
		if s.Results && j.Aggregate.Window != job.BatchWindow {
			s.Key, s.Replaces = j.Aggregate.Key(), true
		}
		return s
	case job.Console:
		return &console.Sink{Shelf: shelf, Job: j.Name, NewWriter: writers(j.Sink), Align: j.Sink.Format == job.Grid, Out: o.Stdout, SpoolDir: o.SpoolDir}
	case job.Handler:
		return &program.Sink{Shelf: shelf, Handle: a.Handle}
	case job.Iceberg:
		return a.iceberg(o)
	default:
		return files.New(a.filesConfig(o))
	}
}

func (a *App) filesConfig(o RunOptions) files.Config {
	j := a.Job
	return files.Config{
		Job: j, Root: j.Sink.Name(), Store: a.Store, Ledger: a.Ledger, Layout: a.layout,
		NewRouter: func(topic string) files.Router { return a.layout.NewRouter(topic, j.Topic(topic).Time.Zone) },
		NewWriter: writers(j.Sink), SpoolDir: o.SpoolDir, Log: a.log,
		Codec: codecs(j.Sink), Extension: extensions(j.Sink),
	}
}

// recordBuckets lists the columns of records, as opposed to results, that choose a file.
func recordBuckets(j *job.Job, columns []string) []string {
	if j.Aggregate.Window != "" {
		return nil
	}
	return columns
}
