package iceberg

import (
	"context"
	"errors"
	"io/fs"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/sink/iceberg/catalog"
)

// withoutLost leaves out the files that were given up and cannot be read. One that is forgotten only for its age still lands.
func (s *Sink) withoutLost(ctx context.Context, files []ledger.File) (kept []ledger.File, _ error) {
	for _, f := range files {
		if f.Forgotten {
			if _, err := s.summarize(ctx, []ledger.File{f}); errors.Is(err, fs.ErrNotExist) || errors.Is(err, errChanged) {
				s.Log.Warn("leaving a lost file out of the table, since it was given up", "file", f.Path)
				continue
			} else if err != nil {
				return nil, err
			}
		}
		kept = append(kept, f)
	}
	return kept, nil
}

// Withdraw takes a file out of its table, if that lists it.
func (s *Sink) Withdraw(ctx context.Context, f ledger.File, ledgerID string) error {
	return s.advanceTable(ctx, s.tableOf(f.Topic), ledgerID, func(t *table) (*edit, catalog.Change, error) {
		v, err := s.takeInventory(ctx, t)
		if err != nil {
			return nil, catalog.Change{}, err
		}
		if _, held := v.files[f.Path]; !held {
			return nil, catalog.Change{}, v.requireComplete()
		}
		e, err := s.newEdit(ctx, t)
		if err == nil {
			err = e.remove(ctx, v, map[string]bool{f.Path: true})
		}
		if err != nil {
			return nil, catalog.Change{}, err
		}
		change, err := e.finish(ctx, "delete", t.progress)
		return e, change, err
	})
}

// missingFile says which of the job's files could not be found.
type missingFile struct{ path string }

func (m missingFile) Error() string { return m.path + " is missing" }
func (missingFile) Unwrap() error   { return fs.ErrNotExist }

func nameIfMissing(f ledger.File, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return missingFile{f.Path}
	}
	return err
}

// haltIfLost tells a file that is lost from one that another writer has replaced and deleted meanwhile.
func (s *Sink) haltIfLost(ctx context.Context, name catalog.Name, cause error) error {
	missing, is := errors.AsType[missingFile](cause)
	if !is {
		return cause
	}
	v, err := s.survey(ctx, name, true)
	if err != nil {
		return err
	}
	if _, held := v.files[missing.path]; !held {
		return errors.Join(catalog.ErrConflict, cause)
	}
	return halt.Errorf(halt.Mismatch, "the table %s lists %s, which is missing", name, s.warehouse.Location(missing.path)).
		Try("put the file back; or give up its records, which weir audit JOB names: weir forget JOB --file %s", missing.path)
}
