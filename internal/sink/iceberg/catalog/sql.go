package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/sqldb"
)

// The tables are those of Iceberg's JdbcCatalog, which PyIceberg's SqlCatalog shares.
// Weir never names iceberg_type: older catalogs lack it, and null means a table.
const (
	createTables = `CREATE TABLE IF NOT EXISTS iceberg_tables (
		catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL,
		metadata_location VARCHAR(1000), previous_metadata_location VARCHAR(1000), iceberg_type VARCHAR(5),
		PRIMARY KEY (catalog_name, table_namespace, table_name))`
	createNamespaces = `CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
		catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL, property_key VARCHAR(255), property_value VARCHAR(1000),
		PRIMARY KEY (catalog_name, namespace, property_key))`

	whereTable = ` WHERE catalog_name = ? AND table_namespace = ? AND table_name = ?`
)

// SQL is a Catalog whose database points at each table's metadata file.
type SQL struct {
	DB        *sqldb.DB
	Name      string // several catalogs may share a database
	Warehouse Warehouse

	installed atomic.Bool // its tables have been seen
}

func (c *SQL) String() string { return c.DB.String() }

func (c *SQL) key(name Name) sqldb.Args {
	namespace, table := name.split()
	return sqldb.Args{c.Name, namespace, table}
}

func (c *SQL) isInstalled(tx *sqldb.Tx) (bool, error) {
	if c.installed.Load() {
		return true, nil
	}
	d, err := tx.Describe("iceberg_tables")
	if len(d.Columns) > 0 {
		c.installed.Store(true)
	}
	return len(d.Columns) > 0, err
}

// Probe implements Catalog. It makes the catalog's tables, if it finds none.
func (c *SQL) Probe(ctx context.Context) error {
	return c.DB.Write(ctx, func(tx *sqldb.Tx) error {
		statements := []string{createNamespaces, createTables, `UPDATE iceberg_tables SET metadata_location = NULL WHERE 1 = 0`}
		installed, err := c.isInstalled(tx)
		if installed { // the user may have no right to make tables
			statements = statements[2:]
		}
		for i := 0; i < len(statements) && err == nil; i++ {
			_, err = tx.Exec(statements[i])
		}
		return err
	})
}

func (c *SQL) find(ctx context.Context, name Name) (string, error) {
	var file sql.NullString
	err := c.DB.Read(ctx, func(tx *sqldb.Tx) error {
		installed, err := c.isInstalled(tx)
		if installed {
			_, err = tx.Row(`SELECT metadata_location FROM iceberg_tables`+whereTable, c.key(name), &file)
		}
		return err
	})
	if err == nil && !file.Valid {
		err = ErrNoTable
	}
	return file.String, err
}

// Load implements Catalog.
func (c *SQL) Load(ctx context.Context, name Name) (*Table, error) {
	for missing := ""; ; {
		file, err := c.find(ctx, name)
		if err != nil {
			return nil, err
		}
		if file == missing {
			return nil, halt.Errorf(halt.Mismatch, "the catalog %s says that table %s is described by %s, which is missing", c, name, file).
				Try("mount or restore the warehouse")
		}
		// A later commit may have deleted the file.
		if t, err := c.Warehouse.ReadTable(ctx, name, file); !errors.Is(err, fs.ErrNotExist) {
			return t, err
		}
		missing = file
	}
}

// Create implements Catalog.
func (c *SQL) Create(ctx context.Context, name Name, draft Draft) error {
	m, err := draft.metadata()
	if err != nil {
		return err
	}
	t, err := c.Warehouse.writeTable(ctx, name, m, "")
	if err != nil {
		return err
	}
	return c.register(ctx, t)
}

// Restore makes a state that was found in the warehouse the table's own, whatever the catalog says of it.
func (c *SQL) Restore(ctx context.Context, t *Table) error {
	if err := c.register(ctx, t); err != nil {
		return err
	}
	return c.DB.Write(ctx, func(tx *sqldb.Tx) error {
		_, err := tx.Exec(`UPDATE iceberg_tables SET metadata_location = ?`+whereTable, append(sqldb.Args{t.File}, c.key(t.Name)...)...)
		return err
	})
}

// register lists a table whose metadata is in the warehouse, unless its name is taken. That lists its namespace too.
func (c *SQL) register(ctx context.Context, t *Table) error {
	if err := c.Probe(ctx); err != nil {
		return err
	}
	err := c.DB.Write(ctx, func(tx *sqldb.Tx) error {
		_, err := tx.Exec(`INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location) VALUES (?, ?, ?, ?)`,
			append(c.key(t.Name), t.File)...)
		return err
	})
	if err != nil {
		if _, absent := c.find(ctx, t.Name); absent != nil {
			return err
		}
	}
	return nil
}

// Commit implements Catalog.
func (c *SQL) Commit(ctx context.Context, base *Table, change Change) (*Table, error) {
	m, err := base.with(change)
	if err != nil {
		return nil, err
	}
	unwanted := m.follow(base)
	next, err := c.Warehouse.writeTable(ctx, base.Name, m, base.File)
	if err != nil {
		return nil, err
	}
	var swapped int64
	err = c.DB.Write(ctx, func(tx *sqldb.Tx) (err error) {
		swapped, err = tx.Exec(`UPDATE iceberg_tables SET metadata_location = ?, previous_metadata_location = ?`+whereTable+` AND metadata_location = ?`,
			append(append(sqldb.Args{next.File, base.File}, c.key(base.Name)...), base.File)...)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("committing to table %s: %w", base.Name, err)
	}
	if swapped == 0 {
		return nil, errors.Join(ErrConflict, c.Warehouse.Remove(ctx, next.File))
	}
	for _, earlier := range unwanted {
		err = errors.Join(err, c.Warehouse.Remove(ctx, earlier.File))
	}
	return next, err
}
