package audit_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/internal/audit"
	settings "github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink/files"
	"github.com/weir/weir/internal/source"
	"github.com/weir/weir/internal/sqldb"
	"github.com/weir/weir/internal/store/local"
)

var orders = record.Partition{Topic: "orders"}

// job is a SQLite ledger and a local sink.
type job struct {
	*testing.T
	db     *sqldb.DB
	ledger ledger.Ledger
	root   string
}

// newJob has made four commits. Cursor 1 is a backfill of offsets 0-49 that has not begun, and cursor 2
// has read 100-129 into the files a, b and c, and c is not published. Each has a file of rejects beside it.
func newJob(t *testing.T) job {
	db, err := sqldb.Open(&url.URL{Scheme: "sqlite", Path: filepath.Join(t.TempDir(), "weir.db")})
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	j := job{t, db, ledger.New(db, "job", nil), t.TempDir()}
	must(t, ledger.Migrate(t.Context(), db))
	must(t, j.ledger.Register(t.Context()))
	j.commit(&ledger.Commit{Kind: ledger.Plan, Cursors: []ledger.Cursor{
		{Partition: orders, End: 50},
		{Partition: orders, First: 100, Next: 100, End: source.Endless, Followed: true},
	}})
	j.land("a")
	j.land("b")
	j.publish("a", "b")
	j.land("c")
	return j
}

func (j job) state() *ledger.State {
	state, err := j.ledger.State(j.Context())
	must(j.T, err)
	return state
}

func (j job) commit(c *ledger.Commit) {
	c.ID = ledger.NewID()
	must(j.T, j.ledger.Commit(j.Context(), c))
}

// land stages and commits the open cursor's next ten offsets: six land, two are rejected, one is dropped and one is a gap.
func (j job) land(name string) {
	cursors := j.state().ByPartition()[orders]
	c := cursors[len(cursors)-1]
	span := record.Span{First: c.Next, Next: c.Next + 10}
	c.Next = span.Next
	stage := func(kind ledger.FileKind, path string, rows int) ledger.File {
		must(j.T, os.WriteFile(j.path(path+".staged"), []byte(strings.Repeat("x\n", rows)), 0o600))
		return ledger.File{Kind: kind, Topic: orders.Topic, Staged: path + ".staged", Path: path, Size: int64(2 * rows), Rows: int64(rows)}
	}
	j.commit(&ledger.Commit{
		Kind: ledger.Batch, Cursors: []ledger.Cursor{c},
		Spans: []ledger.Span{{Cursor: c.ID, Kind: ledger.Read, Span: span, Counts: record.Counts{Landed: 6, Rejected: 2, Dropped: 1}}},
		Files: []ledger.File{stage(ledger.Data, name, 6), stage(ledger.Rejects, name+"-rejects", 2)},
	})
}

func (j job) publish(names ...string) {
	for _, name := range names {
		j.rename(name+".staged", name)
		j.rename(name+"-rejects.staged", name+"-rejects")
	}
	must(j.T, j.ledger.MarkPublished(j.Context(), j.state().LastCommit))
}

func (j job) path(name string) string { return filepath.Join(j.root, name) }

func (j job) rename(from, to string) { must(j.T, os.Rename(j.path(from), j.path(to))) }

func (j job) exec(query string) {
	must(j.T, j.db.Write(j.Context(), func(tx *sqldb.Tx) error {
		changed, err := tx.Exec(query)
		if changed == 0 {
			j.Errorf("%s changed nothing", query)
		}
		return err
	}))
}

func (j job) audit() *audit.Report {
	report, err := audit.Run(j.Context(), j.ledger, files.New(files.Config{Job: new(settings.Job), Store: local.Open(j.root)}))
	must(j.T, err)
	return report
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
