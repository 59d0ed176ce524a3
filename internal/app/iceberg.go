package app

import (
	"cmp"
	"context"
	"time"

	"github.com/weir/weir/internal/audit"
	"github.com/weir/weir/internal/decode"
	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink/aggregate"
	"github.com/weir/weir/internal/sink/iceberg"
	tables "github.com/weir/weir/internal/sink/iceberg/catalog"
	"github.com/weir/weir/internal/sqldb"
)

const defaultCatalogName = "weir"

// openCatalog prepares the database of a SQL catalog, which is the ledger's unless the job names another.
func (a *App) openCatalog() (err error) {
	switch c, l := a.Job.Sink.Catalog, a.Job.Ledger; {
	case c.REST():
	case c.URL == nil || c.URL.Scheme == l.Scheme && c.URL.Host == l.Host && c.URL.Path == l.Path && c.URL.User.Username() == l.User.Username():
		a.catalogDB = a.db
	default:
		a.catalogDB, err = sqldb.Open(c.URL)
	}
	return err
}

func (a *App) iceberg(o RunOptions) *iceberg.Sink {
	settings := a.Job.Sink.Catalog
	config := iceberg.Config{Files: a.filesConfig(o), Warehouse: tables.Warehouse{Store: a.Store, Root: a.Job.Sink.URL}, DryRun: o.DryRun, Columns: a.knownColumns}
	if settings.REST() {
		config.Catalog = tables.NewREST(settings)
		return iceberg.New(config)
	}
	inDatabase := &tables.SQL{DB: a.catalogDB, Name: cmp.Or(settings.Name, defaultCatalogName), Warehouse: config.Warehouse}
	if config.Catalog = inDatabase; a.catalogDB == a.db {
		config.InLedger = inDatabase
	}
	return iceberg.New(config)
}

// knownColumns returns the columns that the job declares and those that its ledger has learnt. It reads no record.
func (a *App) knownColumns(ctx context.Context, state *ledger.State, topic string) (_ record.Schema, complete bool, _ error) {
	settings, buckets := a.Job.Topic(topic), recordBuckets(a.Job, a.layout.Columns())
	var decoder interface {
		Decode(context.Context, record.Partition, []record.Record) (record.Outcomes, error)
	} = a.decoder(a.newDraftCatalog(state.Schemas))
	if _, learnt := state.Schemas[topic]; settings.Format.Infer && !learnt { // the job's decoder would sample the topic
		var err error
		if decoder, err = decode.New(settings, buckets, time.Now); err != nil || a.Job.Aggregate.Window != "" {
			return nil, false, err
		}
	}
	outcomes, err := decoder.Decode(ctx, record.Partition{Topic: topic}, nil)
	if err != nil {
		return nil, false, err
	}
	if a.Job.Aggregate.Window != "" {
		return (&aggregate.Sink{Job: a.Job}).Results(topic, outcomes.Rows), true, nil
	}
	return outcomes.Rows.Schema, !settings.Format.Infer, nil
}

// restoreTables brings back the Iceberg tables that were listed in a lost ledger's database.
func (a *App) restoreTables(ctx context.Context, state *ledger.State, o RunOptions) ([]string, error) {
	if a.Job.Sink.Kind != job.Iceberg {
		return nil, nil
	}
	return a.iceberg(o).Restore(ctx, state)
}

// restoreTablesAlone is restoreTables for a ledger that lacks nothing itself: only other jobs landed after its copy was made.
func (a *App) restoreTablesAlone(ctx context.Context, held *ledger.State, o RunOptions) ([]string, error) {
	if a.Job.Sink.Kind != job.Iceberg {
		return nil, nil
	}
	s := a.iceberg(o)
	if err := s.Sink.Guard(ctx, nil); halt.Is(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return s.Restore(ctx, held)
}

// auditTables adds to a report what is wrong with the job's Iceberg tables themselves.
func (a *App) auditTables(ctx context.Context, state *ledger.State, report *audit.Report) error {
	if a.Job.Sink.Kind != job.Iceberg {
		return nil
	}
	problems, err := a.iceberg(RunOptions{}).Problems(ctx, state)
	report.Fail(problems...)
	return err
}

// withdraw takes a file that is being given up out of its Iceberg table, whose readers would fail on it.
func (a *App) withdraw(ctx context.Context, state *ledger.State, f ledger.File) error {
	if a.Job.Sink.Kind != job.Iceberg || !f.HoldsRows() || f.Commit < state.SinkCommit {
		return nil
	}
	return a.iceberg(RunOptions{}).Withdraw(ctx, f, state.ID)
}
