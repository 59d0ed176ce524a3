package iceberg

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/go-json-experiment/json"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/retry"
	"github.com/weir/weir/internal/sink/iceberg/catalog"
)

const (
	// progressKey comes before a job's name in a table's properties.
	progressKey = "weir.job."

	maxConflicts = 8 // in a row, before they count as an outage

	landAnew = "to land everything anew, give the job another name and sink.table"
)

// progress is how far a job has got in a table. It changes only together with the table's
// head, so a commit that is pinned to the head it read can add no file twice.
type progress struct {
	Ledger    string    `json:"ledger"`
	Commit    int64     `json:"commit"` // the last whose files the table has
	Watermark time.Time `json:"watermark"`

	// LeftOut lists the compactions up to Commit that the table did not take, until the ledger knows of them.
	LeftOut []int64 `json:"left_out,omitempty"`
}

// table is one state of a table that agrees with the job's ledger.
type table struct {
	*catalog.Table
	*shape
	receipt *receipt // nil until the job has begun to use it
}

// shape is the part of a table's state that new files depend on. It does not change.
type shape struct {
	uuid     string
	dataDir  string // in the store
	schema   *iceberg.Schema
	spec     catalog.Spec
	progress progress
}

// open loads a table, and halts unless it is the one that the ledger's job has landed in, with all
// that it has landed. It returns catalog.ErrNoTable only if the job has yet to use the table.
func (s *Sink) open(ctx context.Context, name catalog.Name, ledgerID string) (*table, error) {
	// Read the receipt first: the other order can find one that is newer than the table.
	r, err := s.readReceipt(ctx, name, ledgerID)
	if err != nil {
		return nil, err
	}
	loaded, err := s.catalog.Load(ctx, name)
	if errors.Is(err, catalog.ErrNoTable) && r != nil {
		return nil, halt.Errorf(halt.Mismatch, "the table %s is missing from the catalog %s, and job %q has landed rows in it", name, s.catalog, s.Job.Name).
			Try("check sink.catalog and sink.catalog_name, or register the table again from %s or a later file; %s", r.Metadata, landAnew)
	}
	if err != nil {
		return nil, fmt.Errorf("the table %s: %w", name, err)
	}
	return s.admit(loaded, r, ledgerID)
}

func (s *Sink) admit(loaded *catalog.Table, r *receipt, ledgerID string) (*table, error) {
	name := loaded.Name
	if r != nil && r.UUID != loaded.UUID {
		return nil, halt.Errorf(halt.Mismatch, "the table %s was dropped and made again, so it lacks what job %q has landed", name, s.Job.Name).
			Try("register the old table again from %s or a later file; %s", r.Metadata, landAnew)
	}
	sh, err := s.shapeOf(loaded)
	switch {
	case err != nil:
		return nil, err
	case sh.progress.Commit > 0 && sh.progress.Ledger != ledgerID:
		return nil, halt.Errorf(halt.Mismatch, "job %q has landed in the table %s under another ledger, so this one would land everything twice", s.Job.Name, name).
			Try("set ledger to the one that the job ran with, or if that is lost: weir ledger rebuild JOB")
	case r != nil && sh.progress.Commit < r.Commit:
		return nil, s.lostCommit(r).Try("%s", s.howToRestore(r))
	}
	if r != nil { // a lane may use it without asking again
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.shapes[name] = sh
	}
	return &table{loaded, sh, r}, nil
}

func (s *Sink) lostCommit(r *receipt) *halt.Error {
	return halt.Errorf(halt.Mismatch, "the table %s has lost commit %d of job %q: its catalog %s is an older copy, or its property %s was changed",
		r.Table, r.Commit, r.Job, s.catalog, progressKey+r.Job)
}

func (s *Sink) howToRestore(r *receipt) string {
	if s.config.InLedger != nil {
		return "bring the catalog up to date: weir ledger rebuild JOB"
	}
	return fmt.Sprintf("register the table again from %s or a later file", r.Metadata)
}

func (s *Sink) progressProperty() string { return progressKey + s.Job.Name }

func (s *Sink) shapeOf(t *catalog.Table) (*shape, error) {
	if t.FormatVersion != catalog.FormatVersion {
		return nil, halt.Errorf(halt.Failed, "the table %s has format version %d, and Weir writes only version %d", t.Name, t.FormatVersion, catalog.FormatVersion).
			Try("upgrade an older table by setting its property format-version, or land in another")
	}
	sh := &shape{uuid: t.UUID}
	var err, schemaErr, specErr, progressErr error
	if sh.dataDir, err = s.warehouse.Name(strings.TrimRight(t.Location, "/") + "/data"); err != nil {
		return nil, fmt.Errorf("the table %s: %w", t.Name, err)
	}
	sh.schema, schemaErr = t.Schema()
	sh.spec, specErr = t.Spec(t.DefaultSpecID)
	if text, ok := t.Properties[s.progressProperty()]; ok {
		progressErr = json.Unmarshal([]byte(text), &sh.progress)
	}
	if err := errors.Join(schemaErr, specErr, progressErr); err != nil {
		return nil, halt.Errorf(halt.Failed, "cannot read the metadata of table %s: %w", t.Name, err)
	}
	return sh, nil
}

func (s *Sink) lastShape(name catalog.Name) *shape {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.shapes[name]
}

// commit makes a change, and returns the table after it.
func (s *Sink) commit(ctx context.Context, t *table, ledgerID string, change catalog.Change) (*table, error) {
	next, err := s.catalog.Commit(ctx, t.Table, change)
	if err != nil {
		return nil, fmt.Errorf("the table %s: %w", t.Name, err)
	}
	return s.admit(next, t.receipt, ledgerID)
}

// despiteConflicts calls try again while it loses to other writers. Each call must load the table afresh.
func despiteConflicts(ctx context.Context, try func() error) error {
	var backoff retry.Backoff
	for attempt := 1; ; attempt++ {
		if err := try(); !errors.Is(err, catalog.ErrConflict) || attempt == maxConflicts || attempt > 1 && backoff.Wait(ctx) != nil {
			return err
		}
	}
}
