package iceberg

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"

	"github.com/go-json-experiment/json"

	"github.com/weir/weir/internal/halt"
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

// acknowledge brings the table's receipt up to date. A slow worker may put an older one back, which is still true.
func (s *Sink) acknowledge(ctx context.Context, t *table, ledgerID string) error {
	if t.receipt != nil && t.receipt.Metadata == t.File {
		return nil
	}
	r := &receipt{s.Job.Name, t.Name, t.UUID, t.progress.Commit, t.File}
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
