package sim_test

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"hash"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
)

// world is one seed's simulation. It runs in a synctest bubble, whose clock moves only while everything waits.
type world struct {
	t     *testing.T
	dir   string
	rand  *rand.Rand
	story story

	events    []event // in order
	calls     chan *call
	stormy    bool
	ending    bool
	downUntil map[service]time.Time
	running   []*process
	started   int

	logs      map[record.Partition]*log
	entries   []*entry
	producing bool
	disk      *disk
	observer  *app.App // it reaches the services directly, between steps
	database  *sql.DB
	model

	steps   int
	seen    map[string]int // faults that fired, processes that succeeded and kinds of commit
	digest  hash.Hash
	journal *journal
}

// journal holds the steps, and the processes' logs.
type journal struct {
	sync.Mutex
	text bytes.Buffer
}

func (j *journal) Write(line []byte) (int, error) {
	j.Lock()
	defer j.Unlock()
	return j.text.Write(line)
}

func newWorld(t *testing.T, seed uint64) *world {
	r := rand.New(rand.NewPCG(seed, 1))
	w := &world{
		t: t, dir: t.TempDir(), rand: r, story: newStory(r), calls: make(chan *call, 1000), downUntil: map[service]time.Time{},
		logs: map[record.Partition]*log{}, disk: &disk{files: map[string]*file{}, tags: map[string]int{}}, model: newModel(),
		seen: map[string]int{}, digest: sha256.New(), journal: &journal{},
	}
	for n := range int32(3) {
		w.logs[record.Partition{Topic: "a", Number: n}] = &log{}
	}
	w.observer = w.open(ownFile, slog.New(slog.DiscardHandler))
	w.observer.Store = w.disk
	var err error
	w.database, err = sql.Open("sqlite", filepath.Join(w.dir, ownFile.ledger))
	w.must(err)
	return w
}

func (w *world) must(err error) {
	if err != nil {
		w.t.Helper()
		w.t.Fatal(err)
	}
}

// play tells the story: a storm, a calm in which the job must recover by itself, and an end at which it must be complete.
func (w *world) play() {
	defer w.end()
	w.producing = true
	w.keepProducing()
	w.run(70 * time.Second)
	w.plantForeignFiles()

	w.stormy = true
	for range w.story.workers {
		w.after(w.upTo(20*time.Millisecond), w.keepWorking)
	}
	w.keepMeddling()
	w.run(150 * time.Second)

	w.stormy = false
	w.startHog()
	before := len(w.entries)
	if !w.runUntil(3*time.Minute, func() bool { return w.hasRead(before) }) {
		w.violate(noProgress, "the workers have not caught up, 3 minutes after the last fault")
	}

	w.producing = false
	w.finish()
}

func (w *world) keepProducing() {
	if !w.producing {
		return
	}
	// The first partition is never still, so that its cursor is worth fighting for.
	partitions := w.partitions()
	if w.produce(partitions[0]); w.chance(0.8) {
		w.produce(partitions[1+w.rand.IntN(2)])
	}
	w.after(w.upTo(time.Second), w.keepProducing)
}

// finish lands what resets and the start left out, and waits for the seals.
func (w *world) finish() {
	landed := false
	w.start(role{name: "closing run", file: w.jobFile(), then: func(err error) { landed = err == nil },
		do: w.runs(app.RunOptions{From: &job.Position{Kind: job.Earliest}, To: &job.Position{Kind: job.Latest}})})
	if !w.runUntil(3*time.Minute, func() bool { return landed }) {
		w.violate(noProgress, "a run of the whole log has not finished")
	}
	w.run(2 * time.Minute)
	last := w.state.LastCommit
	if w.run(35 * time.Second); w.state.LastCommit != last {
		w.violate(unbounded, "an idle job has made %d commits", w.state.LastCommit-last)
	}
	w.checkEnd()
}

// end kills everything, since a bubble must outlive its goroutines.
func (w *world) end() {
	w.ending, w.stormy, w.producing = true, false, false
	for _, p := range w.running {
		p.crash()
	}
	if !w.runUntil(time.Hour, func() bool { return len(w.running) == 0 }) {
		w.t.Errorf("%v do not stop", w.running)
	}
	w.run(time.Minute)
	w.observer.Close()
	w.must(w.database.Close())
}

// jobFile is the one that an operator would start. Until one version has landed a file, that may be either.
func (w *world) jobFile() jobFile {
	f := ownFile
	if w.story.edited && w.state.Files == 0 && w.stormy {
		f.folder = []string{"v1", "v2"}[w.rand.IntN(2)]
	} else if w.story.edited && w.state.ID != "" {
		f.folder = w.folder()
	}
	return f
}

// folder is that of the version which the ledger has.
func (w *world) folder() string {
	folder, _, _ := strings.Cut(w.state.Fingerprint["sink.path"], "/")
	return folder
}

// outdated reports whether a process was rightly turned away, because the other version took the ledger.
func (w *world) outdated(err error) bool {
	return w.story.edited && strings.Contains(err.Error(), "does not match its ledger")
}

// plantForeignFiles takes some of the fixed names, as an earlier program might have.
func (w *world) plantForeignFiles() {
	for minute := range 4 {
		if name := folderOf("v1", time.Now().Add(time.Duration(minute)*time.Minute)) + []string{"/rows.jsonl", "/rows.1.jsonl"}[minute%2]; w.story.fixedNames {
			w.foreign[name] = &file{content: []byte("another program's")}
			w.disk.put(name, w.foreign[name])
		}
	}
}
