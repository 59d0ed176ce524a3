package ledger_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/sqldb"
)

const hour = int64(time.Hour / time.Microsecond)

// inHour is a file of ten rows, in a bucket with a fixed name.
func inHour(n, number int64) ledger.File {
	f := fixed(fmt.Sprint("hour=", n), number)
	f.Rows, f.Start, f.End, f.Newest, f.SealPath = 10, n*hour, (n+1)*hour, n*hour+1, f.Bucket+"/_SUCCESS"
	return f
}

func sealOf(n int64) ledger.File {
	f := inHour(n, 1)
	f.Kind, f.Fixed = ledger.Seal, false
	return f
}

// sealing is a commit by a worker that last saw the ledger in the given state.
func sealing(seen *ledger.State, files ...ledger.File) *ledger.Commit {
	return &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Sealing, Files: files, Terms: ledger.Terms{Revision: seen.Revision, Through: seen.LastCommit}}
}

func land(t *testing.T, l ledger.Ledger, c *ledger.Commit) {
	t.Helper()
	must(t, l.Commit(t.Context(), c))
	must(t, l.MarkPublished(t.Context(), c.Number))
}

// landHour gives a bucket two files and its seal.
func landHour(t *testing.T, l ledger.Ledger, n int64) {
	t.Helper()
	for number := range int64(2) {
		land(t, l, batch(state(t, l).Cursors, inHour(n, number)))
	}
	land(t, l, sealing(state(t, l), sealOf(n)))
}

func rowsIn(t *testing.T, l ledger.Ledger, tables ...string) map[string]int {
	t.Helper()
	rows := map[string]int{}
	for _, table := range tables {
		var n int
		must(t, l.View(t.Context(), func(tx *ledger.Tx) error {
			_, err := tx.Row("SELECT COUNT(*) FROM "+table, sqldb.Args{}, &n)
			return err
		}))
		if n > 0 {
			rows[table] = n
		}
	}
	return rows
}

func testUnsealedBuckets(t *testing.T, d database) {
	l := d.worker(t, "job")
	begin(t, l, 1)
	var next int64
	addPieces := func() {
		first, second := inHour(1, next), inHour(2, next)
		first.Hidden, second.Hidden, next = true, true, next+1
		land(t, l, batch(state(t, l).Cursors, first, second))
	}
	requireUnsealed := func(want string) {
		t.Helper()
		var got string
		must(t, l.View(t.Context(), func(tx *ledger.Tx) error {
			unsealed, err := tx.Unsealed()
			for _, u := range unsealed {
				got += fmt.Sprintf("[hour %d: %d rows in %d pieces]", u.Start/hour, u.Rows, u.Pieces)
			}
			return err
		}))
		equal(t, "unsealed", got, want)
	}
	for range 5 {
		addPieces()
	}
	requireUnsealed("[hour 1: 50 rows in 5 pieces][hour 2: 50 rows in 5 pieces]")
	equal(t, "rows", rowsIn(t, l, "weir_unsealed")["weir_unsealed"], 2)

	// Two batches land while the first hour is being sealed, and the second merged.
	seen := state(t, l)
	addPieces()
	addPieces()
	land(t, l, sealing(seen, inHour(1, next), inHour(2, next), sealOf(1)))
	requireUnsealed("[hour 1: 20 rows in 2 pieces][hour 2: 70 rows in 2 pieces]")
	land(t, l, sealing(state(t, l), sealOf(1)))
	requireUnsealed("[hour 2: 70 rows in 2 pieces]")

	// The same bucket in another sink starts from nothing.
	land(t, l, &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Apply, Effects: []func(*ledger.Tx) error{func(tx *ledger.Tx) error {
		tx.Job.SinkCommit = tx.Job.LastCommit
		return nil
	}}})
	requireUnsealed("")
	next++
	addPieces()
	requireUnsealed("[hour 1: 10 rows in 1 pieces][hour 2: 10 rows in 1 pieces]")
}

func testForgettingKeepsTheSize(t *testing.T, d database) {
	l := ledger.New(d.connect(t), "job", settings)
	must(t, l.Register(t.Context()))
	begin(t, l, 3)
	landHour(t, l, 1)
	for n := int64(2); n <= 6; n++ {
		landHour(t, l, n)
		forget := &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Forget, Terms: ledger.Terms{Before: n * hour}}
		land(t, l, forget)
		must(t, l.Fold(t.Context(), forget.Number))
		// What is left is the folded commit, the last hour's three, and the forget.
		equal(t, fmt.Sprint("rows after hour ", n), rowsIn(t, l, ledger.Tables[1:]...),
			map[string]int{"weir_jobs": 1, "weir_cursors": 3, "weir_commits": 5, "weir_spans": 9, "weir_files": 3, "weir_names": 1})
	}
}

// withHistory gives a job so many sealed hours, many to a transaction.
func (d database) withHistory(t *testing.T, hours int64) {
	l := ledger.New(d.connect(t), "job", settings)
	must(t, l.Register(t.Context()))
	begin(t, l, 1)
	s := state(t, l)
	each := func(write func(*ledger.Commit) error) error {
		add := func(c *ledger.Commit) {
			s.LastCommit++
			c.Number, c.Files[0].Commit, c.Files[0].Ordinal = s.LastCommit, s.LastCommit, 1
			must(t, write(c))
		}
		for n := range hours {
			add(batch(s.Cursors, inHour(n+2, 0)))
			seal := sealing(s, sealOf(n+2))
			seal.Retires = []ledger.File{{Commit: s.LastCommit, Ordinal: 1}}
			add(seal)
		}
		return nil
	}
	must(t, l.Restore(t.Context(), &ledger.Copy{State: s, EachCommit: each}, func(*ledger.Tx) error { return nil }))
}

// routine asks all that a run and weir status do of a ledger, on new connections.
func (d database) routine(t *testing.T) {
	l := d.worker(t, "job")
	_, err := l.NextNumbers(t.Context(), []string{"hour=1"})
	must(t, err)
	must(t, l.Commit(t.Context(), batch(state(t, l).Cursors, inHour(1, 0))))
	seen := state(t, l) // with a commit to publish
	commits(t, l, seen.LastCommit, seen.LastCommit)
	seal := sealing(seen, sealOf(1))
	seal.Announce = true
	must(t, l.View(t.Context(), func(tx *ledger.Tx) error {
		unsealed, err := tx.Unsealed()
		must(t, err)
		seal.Retires, err = tx.Bucket(unsealed[0].Key)
		return err
	}))
	land(t, l, seal)
	must(t, l.Update(t.Context(), func(tx *ledger.Tx) error {
		seals, err := tx.Unannounced()
		must(t, err)
		return tx.Announced(seals[0])
	}))
}

// routineReads returns how far the routine moves a count of reads, after a history of so many hours.
func (d database) routineReads(t *testing.T, hours int64, count func() int64) int64 {
	d.withHistory(t, hours)
	before := count()
	d.routine(t)
	reads := count() - before
	if t.Logf("%d reads after %d hours", reads, hours); reads == 0 {
		t.Fatal("no read was counted")
	}
	return reads
}
