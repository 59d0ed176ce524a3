package ledger

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sqldb"
)

// FileKind says what a file holds.
type FileKind string

// The kinds of file.
const (
	Data    FileKind = "data"
	Rejects FileKind = "rejects"
	Results FileKind = "results" // an aggregate's rows, which stand for no one record
	Seal    FileKind = "seal"    // it lists a complete bucket's files, and Rows counts theirs

	// These are no files, but count the records that a commit landed in the database or printed.
	Appended FileKind = "appended" // Path is their table
	Merged   FileKind = "merged"   // they changed the rows of a keyed table, or an aggregate
	Printed  FileKind = "printed"
	Handled  FileKind = "handled" // a program wrote them, in the commit's transaction

	// Extra is no file either. It counts the rows that a program's records made beyond one each.
	Extra FileKind = "extra"
)

// File is one of a commit's files. Its paths are relative to the sink's root.
type File struct {
	Commit    int64 `json:"commit"` // with Ordinal, set by the ledger
	Ordinal   int   `json:"ordinal"`
	Retired   bool  `json:"-"`                   // a later commit has replaced it
	Forgotten bool  `json:"forgotten,omitempty"` // its owner may have deleted it

	Kind   FileKind `json:"kind"`
	Topic  string   `json:"topic,omitempty"`  // empty if it holds several
	Bucket string   `json:"bucket,omitempty"` // the directory, with the unnumbered name if that is fixed
	Staged string   `json:"staged"`
	Path   string   `json:"path"`
	Size   int64    `json:"size"`
	Rows   int64    `json:"rows"`
	CRC32C uint32   `json:"crc32c"`
	Hidden bool     `json:"hidden,omitempty"` // it is a piece that no reader sees, and that a merge will replace

	// Newest is its latest event time, in UTC microseconds. For a file without any, it is the time of its commit.
	Newest int64 `json:"newest_micros"`
	Detail
}

// Detail is the part of a File that no query looks into.
type Detail struct {
	Parts Parts `json:"parts,omitempty"`

	// A bucket of time holds those from Start up to End, in UTC microseconds, and SealPath names its seal.
	Start    int64  `json:"start_micros,omitempty"`
	End      int64  `json:"end_micros,omitempty"`
	SealPath string `json:"seal_path,omitempty"`

	// Fixed says that Path is Bucket with Number in it, which the commit takes from the name's counter.
	Fixed  bool  `json:"fixed,omitempty"`
	Number int64 `json:"number,omitempty"` // of a seal, its revision
	Late   int64 `json:"late,omitempty"`   // of a seal: the rows that came after the first

	Compression string `json:"compression,omitempty"`

	// Recipe and Timing are the job's when its records were read, or empty if they differed among them.
	Recipe string `json:"recipe,omitempty"`
	Timing string `json:"timing,omitempty"`
}

// Live reports whether the sink should hold the file.
func (f File) Live() bool { return !f.Retired && !f.Forgotten }

// HoldsRows reports whether it is a file for readers of the data.
func (f File) HoldsRows() bool { return f.Kind == Data || f.Kind == Results }

// Part says that some of a file's records lie within a span. Other records may lie there too.
type Part struct {
	Cursor int64 `json:"cursor"`
	record.Span
	Rows int64 `json:"rows"`
}

// Parts has one Part for each cursor, in the order of their ids.
type Parts []Part

// With returns the parts with p's records added.
func (ps Parts) With(p Part) Parts {
	i, found := ps.find(p.Cursor)
	if !found {
		return slices.Insert(ps, i, p)
	}
	ps[i] = Part{p.Cursor, record.Span{First: min(ps[i].First, p.First), Next: max(ps[i].Next, p.Next)}, ps[i].Rows + p.Rows}
	return ps
}

// Of returns a cursor's part, which is empty if it has none.
func (ps Parts) Of(cursor int64) Part {
	if i, found := ps.find(cursor); found {
		return ps[i]
	}
	return Part{Cursor: cursor}
}

func (ps Parts) find(cursor int64) (int, bool) {
	return slices.BinarySearchFunc(ps, cursor, func(p Part, id int64) int { return int(p.Cursor - id) })
}

// Staged counts the files that are in a store, and not in the ledger's database.
func Staged(files []File) (n int64) {
	for _, f := range files {
		if f.Staged != "" {
			n++
		}
	}
	return n
}

func insertFiles(tx *sqldb.Tx, job string, files []File) error {
	return sqldb.Insert(tx, `weir_files (job, commit_number, ordinal, kind, topic, bucket, staged_path, path,
		size, row_count, crc32c, hidden, forgotten, newest_micros, seal_sha256, detail)`, files, func(f *File) sqldb.Args {
		return sqldb.Args{job, f.Commit, f.Ordinal, string(f.Kind), f.Topic, f.Bucket, f.Staged, f.Path,
			f.Size, f.Rows, int64(f.CRC32C), f.Hidden, f.Forgotten, f.Newest, sealKey(job, f.SealPath), asJSON(&f.Detail)}
	})
}

// selectFiles reads the files that a condition on the table f picks, in the order of their commits.
func selectFiles(tx *sqldb.Tx, where string, args ...any) ([]File, error) {
	return sqldb.Select(tx, func(f *File) sqldb.Args {
		return sqldb.Args{&f.Commit, &f.Ordinal, &f.Retired, &f.Kind, &f.Topic, &f.Bucket, &f.Staged, &f.Path,
			&f.Size, &f.Rows, &f.CRC32C, &f.Hidden, &f.Forgotten, &f.Newest, asJSON(&f.Detail)}
	}, `SELECT f.commit_number, f.ordinal, r.job IS NOT NULL, f.kind, f.topic, f.bucket, f.staged_path, f.path,
		f.size, f.row_count, f.crc32c, f.hidden, f.forgotten, f.newest_micros, f.detail FROM weir_files f
		LEFT JOIN weir_retired r ON r.job = f.job AND r.file_commit = f.commit_number AND r.file_ordinal = f.ordinal
		WHERE `+where+` ORDER BY f.commit_number, f.ordinal`, args...)
}

// jsonColumn keeps a value in a column of text.
type jsonColumn[T Detail | Terms] struct{ value *T }

func asJSON[T Detail | Terms](value *T) jsonColumn[T] { return jsonColumn[T]{value} }

func (c jsonColumn[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(c.value)
	return string(text), err
}

func (c jsonColumn[T]) Scan(column any) error {
	return json.Unmarshal(fmt.Appendf(nil, "%s", column), c.value) // drivers give a string or bytes
}
