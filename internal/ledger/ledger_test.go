package ledger_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
	"github.com/weir/weir/internal/sqldb"
)

func testRoundTrip(t *testing.T, d database) {
	const text, far = `it's "é😀" \ ? $1 %s; -- `, math.MaxInt64 - 100
	l := d.worker(t, "job")
	cursor := ledger.Cursor{
		Partition: record.Partition{Topic: strings.Repeat("t", 249), Number: math.MaxInt32},
		Identity:  source.Identity{Cluster: "cluster", TopicID: "id"}, First: far, Next: far + 9, End: far + 20, Token: "7",
	}
	counts := record.Counts{Landed: 4, Rejected: 3, Dropped: 2}
	c := ledger.Commit{
		ID: ledger.NewID(), Kind: ledger.Reset, Note: text, Cursors: []ledger.Cursor{cursor},
		Spans: []ledger.Span{{Cursor: 1, Kind: ledger.Read, Span: record.Span{First: far, Next: far + 9}, Counts: counts}},
		Files: []ledger.File{{
			Kind: ledger.Rejects, Topic: cursor.Topic, Bucket: text, Staged: "staged", Path: strings.Repeat(text, 200),
			Size: 1 << 40, Rows: 3, CRC32C: math.MaxUint32,
		}},
	}
	must(t, l.Commit(t.Context(), &c))

	c.Cursors, c.At = nil, c.At.Truncate(time.Millisecond).UTC()
	cursor.ID, cursor.Version = 1, 1
	got := state(t, d.worker(t, "job"))
	equal(t, "the commits", commits(t, l, 1, 9), []ledger.Commit{c})
	equal(t, "the state", got, &ledger.State{
		Job:          ledger.Job{ID: got.ID, Fingerprint: settings, LastCommit: 1, LastCursor: 1, Totals: counts, Files: 1, SinkFiles: 1},
		LastCommitID: c.ID, Cursors: []ledger.Cursor{cursor}, Unpublished: []ledger.Commit{c}, Schemas: map[string]ledger.Schema{},
	})

	cursor.Identity, cursor.Next, cursor.End, cursor.Token, cursor.Retired = source.Identity{Cluster: "c", TopicID: "i"}, far, source.Endless, "", true
	must(t, l.Commit(t.Context(), &ledger.Commit{ID: ledger.NewID(), Cursors: []ledger.Cursor{cursor}}))
	cursor.Version++
	equal(t, "the swapped cursor", state(t, l).Cursors, []ledger.Cursor{cursor})
	equal(t, "the partitions with cursors in use", len(state(t, l).ByPartition()), 0)
}

func testCompareAndSwap(t *testing.T, d database) {
	l := d.worker(t, "job")
	cursors := begin(t, l, 2)
	// A swap that moves nothing still raises the version, so a rewind cannot let an old batch in.
	must(t, l.Commit(t.Context(), &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Reset, Cursors: cursors[1:]}))
	refuses(t, l, batch(cursors, fixed("part", 0)), ledger.ErrConflict)

	c := batch(cursors[:1], fixed("part", 0))
	must(t, l.Commit(t.Context(), c))
	equal(t, "the number after a refusal", c.Number, 3)
}

func testLostReply(t *testing.T, d database) {
	l, other := d.worker(t, "job"), d.worker(t, "job")
	first := batch(begin(t, l, 1), fixed("part", 0))
	again := *first
	must(t, l.Commit(t.Context(), first))
	must(t, other.Commit(t.Context(), batch(state(t, other).Cursors)))
	must(t, other.MarkPublished(t.Context(), first.Number))

	before := state(t, l)
	must(t, l.Commit(t.Context(), &again))
	equal(t, "the number", again.Number, first.Number)
	must(t, l.Amend(t.Context(), &again, func(*ledger.State) (bool, error) { return false, errors.New("asked twice") }))
	equal(t, "the state", state(t, l), before)
}

func testRefusedAmendment(t *testing.T, d database) {
	l := d.worker(t, "job")
	c, before := batch(begin(t, l, 1)), state(t, l)
	for _, want := range []error{nil, errors.New("no")} {
		if err := l.Amend(t.Context(), c, func(*ledger.State) (bool, error) { return want != nil, want }); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		equal(t, "the state", state(t, l), before)
	}
}

func testFingerprint(t *testing.T, d database) {
	old := d.worker(t, "job")
	cursors := begin(t, old, 1)
	moved := ledger.New(d.connect(t), "job", ledger.Fingerprint{"sink.url": "file:///Lake"})
	must(t, moved.Register(t.Context())) // no file is written yet
	mismatch(t, old.Commit(t.Context(), batch(cursors)), `sink.url was "file:///Lake" and is now "file:///lake"`)

	must(t, moved.Commit(t.Context(), batch(cursors, ledger.File{})))
	mismatch(t, old.Register(t.Context()), "sink.url")
	must(t, ledger.New(d.connect(t), "job", ledger.Fingerprint{"sink.url": "file:///Lake", "new": ""}).Register(t.Context()))
	mismatch(t, ledger.New(d.connect(t), "job", nil).Register(t.Context()), "sink.url")
}

func testFixedNames(t *testing.T, d database) {
	l, long := d.worker(t, "job"), strings.Repeat("directory/", 400)
	must(t, l.Commit(t.Context(), batch(nil, fixed("a", 0), fixed("a", 1), fixed(long, 5), ledger.File{Bucket: "free"})))
	refuses(t, l, batch(nil, fixed("b", 0), fixed("a", 1)), ledger.ErrNameTaken)
	refuses(t, l, batch(nil, fixed("b", 0), fixed("b", 0)), ledger.ErrNameTaken)
	refuses(t, l, batch(nil, fixed(long, 4)), ledger.ErrNameTaken) // passed over, since another's file holds it
	must(t, l.Commit(t.Context(), batch(nil, fixed("a", 2))))
	must(t, d.worker(t, "other").Commit(t.Context(), batch(nil, fixed("a", 0))))

	for _, reader := range []ledger.Ledger{l, ledger.New(d.connect(t), "job", settings)} {
		numbers, err := reader.NextNumbers(t.Context(), []string{"a", "A", "b", long, "free", "a"})
		must(t, err)
		equal(t, "the next numbers", numbers, map[string]int64{"a": 3, "A": 0, "b": 0, long: 6, "free": 0})
	}
}

func testLetterCase(t *testing.T, d database) {
	for _, name := range []string{"a", "A", "a ", "á"} {
		l := d.worker(t, name)
		equal(t, "the commits of new job "+name, state(t, l).LastCommit, 0)
		must(t, l.Commit(t.Context(), &ledger.Commit{ID: name, Cursors: []ledger.Cursor{openCursor("t", 0), openCursor("T", 0)}}))
		equal(t, "the partitions of job "+name, len(state(t, l).ByPartition()), 2)
	}
}

func testPublishing(t *testing.T, d database) {
	l, other := d.worker(t, "job"), d.worker(t, "other")
	must(t, other.Commit(t.Context(), batch(nil, ledger.File{})))
	for _, files := range []int{1, 1, 1, 0, 2} {
		must(t, l.Commit(t.Context(), batch(nil, make([]ledger.File, files)...)))
	}
	must(t, l.MarkPublished(t.Context(), 2))
	all := commits(t, l, 1, 5)
	equal(t, "the unpublished commits", state(t, l).Unpublished, []ledger.Commit{all[2], all[4]})
	equal(t, "another job's", len(state(t, other).Unpublished), 1)
}

func testReplacedJob(t *testing.T, d database) {
	l := d.worker(t, "job")
	c := batch(begin(t, l, 1))
	must(t, d.connect(t).Write(t.Context(), func(tx *sqldb.Tx) error {
		_, err := tx.Exec("DELETE FROM weir_jobs")
		return err
	}))
	mismatch(t, l.Commit(t.Context(), c), "deleted or replaced")
	begin(t, d.worker(t, "job"), 1) // whose cursor has the same id and version
	mismatch(t, l.Commit(t.Context(), c), "deleted or replaced")
}

func testLargeCommit(t *testing.T, d database) {
	const partitions, files = 2001, 10_001
	l := d.worker(t, "job")
	c := batch(begin(t, l, partitions))
	names, want := make([]string, files), map[string]int64{}
	for i := range names {
		names[i] = fmt.Sprintf("%s/%d", strings.Repeat("d", 200), i)
		c.Files, want[names[i]] = append(c.Files, fixed(names[i], int64(i))), int64(i+1)
	}
	must(t, l.Commit(t.Context(), c))

	numbers, err := l.NextNumbers(t.Context(), names)
	must(t, err)
	equal(t, "the next numbers", numbers, want)
	got := state(t, l)
	for i := range c.Cursors {
		c.Cursors[i].Version++
	}
	equal(t, "the cursors", got.Cursors, c.Cursors)
	equal(t, "the spans", got.Unpublished[0].Spans, c.Spans)
	equal(t, "the files", got.Unpublished[0].Files, c.Files)

	c = batch(nil)
	for name, number := range numbers {
		c.Files, want[name] = append(c.Files, fixed(name, number)), number+1
	}
	must(t, l.Commit(t.Context(), c))
	numbers, err = l.NextNumbers(t.Context(), names)
	must(t, err)
	equal(t, "the numbers after those", numbers, want)
}
