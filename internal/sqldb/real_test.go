//go:build services

package sqldb_test

import (
	"errors"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weir/weir/internal/sqldb"
	"github.com/weir/weir/test/realsvc"
)

func TestRealMySQL(t *testing.T) { runOnServer(t, realsvc.MySQL) }

func TestRealPostgres(t *testing.T) { runOnServer(t, realsvc.Postgres) }

func runOnServer(t *testing.T, fresh func(testing.TB) string) {
	runSuite(t, fresh)
	t.Run("deadlock", func(t *testing.T) { testDeadlock(t, fresh(t)) })
	t.Run("demotion", func(t *testing.T) { testDemotion(t, fresh(t)) })
	t.Run("login", func(t *testing.T) { testLogin(t, fresh(t)) })
}

func testDeadlock(t *testing.T, address string) {
	db := migrated(t, address)
	var holding, group sync.WaitGroup
	var tries atomic.Int32
	holding.Add(2)
	errs := make([]error, 2)
	for i, names := range [][2]string{{"a", "A"}, {"A", "a"}} {
		meet := sync.OnceFunc(func() { holding.Done(); holding.Wait() })
		group.Go(func() {
			defer meet()
			errs[i] = db.Write(t.Context(), func(tx *sqldb.Tx) error {
				tries.Add(1)
				if err := raise(names[0])(tx); err != nil {
					return err
				}
				meet()
				return raise(names[1])(tx)
			})
		})
	}
	group.Wait()
	must(t, errors.Join(errs...))
	requireCounters(t, db, 2, 2)
	if tries.Load() < 3 {
		t.Error("there was no deadlock")
	}
}

// testDemotion makes the pool's one connection read-only, as a failover does, while new ones may write.
func testDemotion(t *testing.T, address string) {
	db, demote := migrated(t, address), "SET default_transaction_read_only = on"
	if strings.HasPrefix(address, "mysql") {
		demote = "SET SESSION TRANSACTION READ ONLY"
	}
	must(t, db.Write(t.Context(), exec(demote)))
	if db.Write(t.Context(), raise("a")) == nil {
		t.Fatal("the connection is not read-only")
	}
	must(t, db.Write(t.Context(), raise("a")))
	requireCounters(t, db, 0, 1)
}

func testLogin(t *testing.T, address string) {
	u, err := url.Parse(address)
	must(t, err)
	right, _ := u.User.Password()
	u.User, u.RawQuery = nil, url.Values{"user": {u.User.Username()}, "password": {right}}.Encode() // as in JDBC
	migrated(t, u.String())

	u.User, u.RawQuery = url.UserPassword("nobody", password), ""
	requireDiscreetFailure(t, u.String())
}

// Status and audit run under accounts that may only read.
func TestRealUpToDateDatabaseNeedsNoWrite(t *testing.T) {
	for address, readOnly := range map[string]string{
		realsvc.MySQL(t): "?transaction_read_only=1", realsvc.Postgres(t): "?default_transaction_read_only=on",
	} {
		migrated(t, address)
		requireCounters(t, migrated(t, address+readOnly), 0, 0)
	}
}

func TestRealPostgresMigrationsRaceAtAnyIsolationLevel(t *testing.T) {
	testRacingMigrations(t, realsvc.Postgres(t)+"?default_transaction_isolation=serializable")
}

func TestRealPostgresCommitsReachTheDisk(t *testing.T) {
	var setting string
	must(t, open(t, realsvc.Postgres(t)+"?synchronous_commit=off").Write(t.Context(), func(tx *sqldb.Tx) error {
		_, err := tx.Row("SHOW synchronous_commit", nil, &setting)
		return err
	}))
	if setting != "on" {
		t.Errorf("synchronous_commit is %s", setting)
	}
}
