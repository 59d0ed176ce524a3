package ledger_test

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
	"github.com/weir/weir/internal/sqldb"
)

// racers is how many workers, each with connections of its own, run a race.
const racers = 6

func TestSQLite(t *testing.T) {
	runSuite(t, func(t testing.TB) string { return "sqlite://" + filepath.Join(t.TempDir(), "weir.db") })
}

// runSuite holds every kind of database to the same promises. Each test gets an empty one.
func runSuite(t *testing.T, fresh func(testing.TB) string) {
	for name, test := range map[string]func(*testing.T, database){
		"round trip":               testRoundTrip,
		"compare and swap":         testCompareAndSwap,
		"lost reply":               testLostReply,
		"refused amendment":        testRefusedAmendment,
		"fingerprint":              testFingerprint,
		"fixed names":              testFixedNames,
		"letter case":              testLetterCase,
		"publishing":               testPublishing,
		"replaced job":             testReplacedJob,
		"large commit":             testLargeCommit,
		"unsealed buckets":         testUnsealedBuckets,
		"forgetting":               testForgettingKeepsTheSize,
		"racing first runs":        testRacingFirstRuns,
		"racing for a cursor":      testRacingForACursor,
		"racing to create cursors": testRacingToCreateCursors,
		"racing jobs":              testRacingJobs,
		"commit order":             testCommitOrder,
	} {
		t.Run(name, func(t *testing.T) { test(t, database(fresh(t))) })
	}
}

// database is a URL.
type database string

var settings = ledger.Fingerprint{"sink.url": "file:///lake"}

// connect opens a pool of its own, as another process would.
func (d database) connect(t *testing.T) *sqldb.DB {
	t.Helper()
	u, err := url.Parse(string(d))
	must(t, err)
	db, err := sqldb.Open(u)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	must(t, ledger.Migrate(t.Context(), db))
	return db
}

func (d database) worker(t *testing.T, job string) ledger.Ledger {
	t.Helper()
	l := ledger.New(d.connect(t), job, settings)
	must(t, l.Register(t.Context()))
	return l
}

// race starts the workers of one job together, and returns their errors.
func (d database) race(t *testing.T, job string, work func(i int, l ledger.Ledger) error) []error {
	errs, start := make([]error, racers), make(chan struct{})
	var group sync.WaitGroup
	for i := range racers {
		l := ledger.New(d.connect(t), job, settings)
		group.Go(func() {
			<-start
			if errs[i] = l.Register(t.Context()); errs[i] == nil {
				errs[i] = work(i, l)
			}
		})
	}
	close(start)
	group.Wait()
	return errs
}

func openCursor(topic string, partition int) ledger.Cursor {
	return ledger.Cursor{Partition: record.Partition{Topic: topic, Number: int32(partition)}, End: source.Endless, Followed: true}
}

// begin gives the job open cursors, and returns them as stored.
func begin(t *testing.T, l ledger.Ledger, partitions int) []ledger.Cursor {
	t.Helper()
	c := &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Plan}
	for i := range partitions {
		c.Cursors = append(c.Cursors, openCursor("orders", i))
	}
	must(t, l.Commit(t.Context(), c))
	return state(t, l).Cursors
}

// batch lands ten records from each cursor.
func batch(cursors []ledger.Cursor, files ...ledger.File) *ledger.Commit {
	commit := &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Batch, Files: files}
	for i := range files {
		files[i].Staged = "staged"
	}
	for _, c := range cursors {
		span := record.Span{First: c.Next, Next: c.Next + 10}
		c.Next = span.Next
		commit.Cursors = append(commit.Cursors, c)
		commit.Spans = append(commit.Spans, ledger.Span{Cursor: c.ID, Kind: ledger.Read, Span: span, Counts: record.Counts{Landed: 10}})
	}
	return commit
}

func fixed(name string, number int64) ledger.File {
	return ledger.File{Kind: ledger.Data, Bucket: name, Staged: "staged", Detail: ledger.Detail{Fixed: true, Number: number}}
}

func state(t *testing.T, l ledger.Ledger) *ledger.State {
	t.Helper()
	s, err := l.State(t.Context())
	must(t, err)
	return s
}

func commits(t *testing.T, l ledger.Ledger, first, last int64) []ledger.Commit {
	t.Helper()
	all, err := l.Commits(t.Context(), first, last)
	must(t, err)
	return all
}

// refuses requires that the commit fails in the given way, and changes nothing.
func refuses(t *testing.T, l ledger.Ledger, c *ledger.Commit, want error) {
	t.Helper()
	before := state(t, l)
	if err := l.Commit(t.Context(), c); !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
	equal(t, "the state after a refusal", state(t, l), before)
}

func mismatch(t *testing.T, err error, text string) {
	t.Helper()
	if stop, ok := errors.AsType[*halt.Error](err); !ok || stop.Kind != halt.Mismatch || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want a mismatch that says %q", err, text)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %.2000s\nwant %.2000s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
