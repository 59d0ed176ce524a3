//go:build services

package ledger_test

import (
	"testing"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/sqldb"
	"github.com/weir/weir/test/realsvc"
)

func TestRealMySQL(t *testing.T) { runOnServer(t, realsvc.MySQL) }

func TestRealPostgres(t *testing.T) { runOnServer(t, realsvc.Postgres) }

func runOnServer(t *testing.T, fresh func(testing.TB) string) {
	t.Parallel() // so that both wait out their paused workers at once
	runSuite(t, fresh)
	t.Run("paused worker", func(t *testing.T) { testPausedWorker(t, database(fresh(t))) })
}

// A server's owner chooses its default isolation level.
func TestRealCommitOrderAtOtherIsolationLevels(t *testing.T) {
	testCommitOrder(t, database(realsvc.Postgres(t)+"?default_transaction_isolation=serializable"))
	testCommitOrder(t, database(realsvc.MySQL(t)+"?transaction_isolation='READ-COMMITTED'"))
}

func TestRealMySQLReadsNoHistory(t *testing.T) {
	rowsRead := func(hours int64) int64 {
		d := database(realsvc.MySQL(t))
		db := d.connect(t)
		return d.routineReads(t, hours, func() (rows int64) {
			must(t, db.Read(t.Context(), func(tx *sqldb.Tx) error {
				_, err := tx.Row(`SELECT SUM(count_fetch) FROM performance_schema.table_io_waits_summary_by_table WHERE object_schema = DATABASE()`, nil, &rows)
				return err
			}))
			return rows
		})
	}
	if short, long := rowsRead(20), rowsRead(400); long > 2*short { // the server may plan otherwise for tiny tables
		t.Fatalf("a longer history takes the rows read from %d to %d", short, long)
	}
}

// The server takes the job's row from a worker that stalls with it, and that worker's commit cannot land late.
func testPausedWorker(t *testing.T, d database) {
	paused, other := d.worker(t, "job"), d.worker(t, "job")
	cursors := begin(t, paused, 2)
	late := batch(cursors[:1])
	err := paused.Amend(t.Context(), late, func(*ledger.State) (bool, error) {
		must(t, other.Commit(t.Context(), batch(cursors[1:])))
		return true, nil
	})
	if err == nil {
		t.Fatal("the paused worker committed after it lost the job's row")
	}
	must(t, paused.Commit(t.Context(), late))
	equal(t, "the number of the commit sent again", late.Number, 3)
}
