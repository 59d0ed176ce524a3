package iceberg

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/sink/files"
	"github.com/weir/weir/internal/sink/iceberg/catalog"
)

const receiptsDir = "_weir/tables"

// receipt is a file in the warehouse that says which table a job lands in, and at least how far it has got.
// It outlives the catalog and the ledger, so it shows when either has lost the table.
type receipt struct {
	Job      string       `json:"job"`
	Table    catalog.Name `json:"table"`
	UUID     string       `json:"table_uuid"`
	Commit   int64        `json:"commit"`
	Metadata string       `json:"metadata_location"`

	path string // in the store; only receiptsFor sets it
}

// privatePath names a file that a job keeps about a table. A table's name may be too long for a file's.
func privatePath(ledgerID string, name catalog.Name, ending string) string {
	return fmt.Sprintf("%s/%s/%.16x.%s", receiptsDir, ledgerID, sha256.Sum256([]byte(name)), ending)
}

func (s *Sink) readReceipt(ctx context.Context, name catalog.Name, ledgerID string) (*receipt, error) {
	if ledgerID == "" { // the job has never run
		return nil, nil
	}
	return readPrivate[receipt](ctx, s, privatePath(ledgerID, name, "json"))
}

// receiptsFor returns every job's receipt for a table of that name. Call it before loading the table, or one may be newer.
func (s *Sink) receiptsFor(ctx context.Context, name catalog.Name) ([]*receipt, error) {
	ledgers, err := s.Store.List(ctx, receiptsDir)
	if err != nil {
		return nil, err
	}
	ledgers = slices.DeleteFunc(ledgers, files.Unseen)
	all := make([]*receipt, len(ledgers))
	err = s.InParallel(ctx, len(ledgers), func(i int) (err error) {
		if all[i], err = s.readReceipt(ctx, name, ledgers[i]); all[i] != nil {
			all[i].path = privatePath(ledgers[i], name, "json")
		}
		return err
	})
	return slices.DeleteFunc(all, func(r *receipt) bool { return r == nil }), err
}

// firstUnmet returns a receipt for a commit that this state of its table lacks, or nil.
func firstUnmet(receipts []*receipt, t *catalog.Table) *receipt {
	for _, r := range receipts {
		if r.UUID == t.UUID && commitOf(t, r.Job) < r.Commit {
			return r
		}
	}
	return nil
}

// commitOf returns the last of any job's commits that a table has.
func commitOf(t *catalog.Table, job string) int64 {
	var p progress
	if json.Unmarshal([]byte(t.Properties[progressKey+job]), &p) != nil {
		return 0
	}
	return p.Commit
}

// acknowledge brings the table's receipt up to date. A slow worker may put an older one back, which is still true.
func (s *Sink) acknowledge(ctx context.Context, t *table, ledgerID string) error {
	if t.receipt != nil && t.receipt.Metadata == t.File {
		return nil
	}
	r := &receipt{Job: s.Job.Name, Table: t.Name, UUID: t.UUID, Commit: t.progress.Commit, Metadata: t.File}
	if err := writePrivate(ctx, s, privatePath(ledgerID, t.Name, "json"), r); err != nil {
		return err
	}
	_, err := s.admit(t.Table, r, ledgerID)
	t.receipt = r
	return err
}

// readPrivate returns nil if there is no such file.
func readPrivate[T receipt | expiry](ctx context.Context, s *Sink, path string) (*T, error) {
	text, err := s.Store.Read(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	content := new(T)
	if err := json.Unmarshal(text, content); err != nil {
		return nil, halt.Errorf(halt.Mismatch, "%s is damaged: %w", s.warehouse.Location(path), err).Try("put the original back, or delete it")
	}
	return content, nil
}

func writePrivate[T receipt | expiry](ctx context.Context, s *Sink, path string, content *T) error {
	text, err := json.Marshal(content)
	if err != nil {
		return err
	}
	return s.Put(ctx, path, bytes.NewReader(text))
}
