// Package scratch gives a benchmark empty databases, on the servers that test/services/run has started.
package scratch

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "github.com/go-sql-driver/mysql" // registers "mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"
	_ "modernc.org/sqlite"             // registers "sqlite"
)

// Kind is a kind of database.
type Kind struct {
	Name   string
	server string // the variable that holds its URL; empty for SQLite
	open   func(*url.URL) (*sql.DB, error)
}

// The kinds that Weir can keep a ledger in.
var (
	SQLite = &Kind{"SQLite", "", func(u *url.URL) (*sql.DB, error) { return sql.Open("sqlite", u.Path+"?_pragma=busy_timeout(10000)") }}
	MySQL  = &Kind{"MySQL", "WEIR_TEST_MYSQL", func(u *url.URL) (*sql.DB, error) {
		return sql.Open("mysql", fmt.Sprintf("%s@tcp(%s)%s", u.User, u.Host, u.Path))
	}}
	Postgres = &Kind{"PostgreSQL", "WEIR_TEST_POSTGRES", func(u *url.URL) (*sql.DB, error) { return sql.Open("pgx", u.String()) }}
)

// Space is an empty database and folder.
type Space struct {
	Kind *Kind
	URL  *url.URL
	DB   *sql.DB
	Dir  string

	server *url.URL
}

// New returns a space, which the caller drops.
func (k *Kind) New() (*Space, error) {
	dir, err := os.MkdirTemp("", "weir-bench")
	if err != nil {
		return nil, err
	}
	s := &Space{Kind: k, Dir: dir, URL: &url.URL{Scheme: "sqlite", Path: filepath.Join(dir, "weir.db")}}
	if k.server != "" {
		if s.server, err = url.Parse(os.Getenv(k.server)); err != nil {
			return nil, err
		}
		s.URL = &url.URL{Scheme: s.server.Scheme, User: s.server.User, Host: s.server.Host, Path: "/" + strings.ReplaceAll(filepath.Base(dir), "-", "_")}
	}
	if err := s.administer("CREATE"); err != nil {
		return nil, err
	}
	s.DB, err = k.open(s.URL)
	return s, err
}

// Drop deletes the database and the folder.
func (s *Space) Drop() error {
	return errors.Join(s.DB.Close(), s.administer("DROP"), os.RemoveAll(s.Dir))
}

func (s *Space) administer(verb string) error {
	if s.server == nil {
		return nil
	}
	admin, err := s.Kind.open(s.server)
	if err != nil {
		return err
	}
	_, err = admin.Exec(verb + " DATABASE " + s.URL.Path[1:])
	return errors.Join(err, admin.Close())
}
