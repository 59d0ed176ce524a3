// Package app compiles a job into its parts, and offers what can be done with
// them. It alone knows every back end.
package app

import (
	"errors"
	"log/slog"
	"sync"

	"github.com/weir/weir/internal/bucket"
	"github.com/weir/weir/internal/decode"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/sink/program"
	"github.com/weir/weir/internal/source"
	"github.com/weir/weir/internal/sqldb"
	"github.com/weir/weir/internal/store"
)

// App is one job with its back ends, which a caller may wrap before it uses them.
type App struct {
	Job         *job.Job
	Ledger      ledger.Ledger
	Store       store.Store // nil unless rows go to files
	NewSupplier func(source.Limits) (source.Supplier, error)

	// The code that Job.Program names.
	Map    decode.Mapper
	Handle program.Handler

	log       *slog.Logger
	db        *sqldb.DB
	catalogDB *sqldb.DB // nil unless the sink has a SQL catalog; it may be db
	layout    *bucket.Layout
	unmatched *sync.Once // its warning
	lag       *lagMemory
}

// Open prepares a job's back ends. It connects to nothing. Uploads to S3 pass
// through spoolDir, or if that is empty through the system's temporary folder.
func Open(j *job.Job, spoolDir string, log *slog.Logger) (*App, error) {
	return new(Process).Open(j, spoolDir, log)
}

// Process is what several jobs have in common.
type Process struct{ ledgers sqldb.Pools }

// Open is like the function, for one of the process's jobs.
func (p *Process) Open(j *job.Job, spoolDir string, log *slog.Logger) (*App, error) {
	layout, err := bucket.ParseLayout(j.Sink.Path, j.Sink.File)
	if err != nil {
		return nil, err
	}
	if err := (&decode.Topics{Job: j, Buckets: recordBuckets(j, layout.Columns())}).Check(); err != nil {
		return nil, err
	}
	if err := checkSource(j.Source, log); err != nil {
		return nil, err
	}
	a := &App{Job: j, NewSupplier: suppliers(j.Source), log: log, layout: layout, unmatched: new(sync.Once), lag: &lagMemory{}}
	if a.db, err = p.ledgers.Open(j.Ledger); err != nil {
		return nil, err
	}
	if a.Ledger = ledger.New(a.db, j.Name, j.Fingerprint()); j.Sink.Stored() {
		if a.Store, err = openStore(j.Sink.URL, j.Sink, spoolDir); err != nil {
			return nil, errors.Join(err, a.db.Close())
		}
	}
	if j.Sink.Kind == job.Iceberg {
		if err := a.openCatalog(); err != nil {
			a.Close()
			return nil, err
		}
	}
	return a, nil
}

// Close lets go of every connection. Nothing is buffered in them, so a failure loses nothing.
func (a *App) Close() {
	err := a.db.Close()
	if a.catalogDB != nil && a.catalogDB != a.db {
		err = errors.Join(err, a.catalogDB.Close())
	}
	if a.Store != nil {
		err = errors.Join(err, a.Store.Close())
	}
	if err != nil {
		a.log.Debug("closing", "error", err)
	}
}
