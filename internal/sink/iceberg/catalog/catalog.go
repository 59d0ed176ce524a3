// Package catalog loads and changes Iceberg tables' metadata, in a REST or a SQL catalog.
//
// It speaks the few calls that Weir needs itself. iceberg-go's tables and catalogs bring
// a query engine with them, and replay a stale append if a table's properties ask for retries.
package catalog

import (
	"context"
	"errors"
	"strings"
)

// The errors that callers act on.
var (
	ErrNoTable  = errors.New("there is no such table")
	ErrConflict = errors.New("another writer changed the table first")
)

// Name is a table's namespace and its own name, with dots between all levels.
type Name string

// Levels returns the namespace's levels, and then the table's own name.
func (n Name) Levels() []string { return strings.Split(string(n), ".") }

func (n Name) split() (namespace, table string) {
	dot := strings.LastIndexByte(string(n), '.')
	return string(n[:dot]), string(n[dot+1:])
}

// Catalog lists tables. It is safe for concurrent use.
type Catalog interface {
	// Probe shows that the catalog is there, and lets this user in.
	Probe(ctx context.Context) error

	// Load returns a table as it is now, or ErrNoTable.
	Load(ctx context.Context, name Name) (*Table, error)

	// Create makes a table and its namespace, unless they exist. The table may number its fields otherwise.
	Create(ctx context.Context, name Name, draft Draft) error

	// Commit makes a change if base is still the table's state, as far as the change depends on it.
	// After any error, ErrConflict too, the change may have been made: load the table and look.
	Commit(ctx context.Context, base *Table, change Change) (*Table, error)

	// String names the catalog, without its secrets.
	String() string
}
