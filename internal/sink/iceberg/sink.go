// Package iceberg lands rows in Iceberg tables. A file sink stages, commits and names the
// Parquet files in the warehouse, and publishing then adds them to their tables in commit order.
package iceberg

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink/files"
	"github.com/weir/weir/internal/sink/iceberg/catalog"
)

// Config is what a Sink is made of.
type Config struct {
	Files     files.Config // its store is the warehouse's
	Warehouse catalog.Warehouse
	Catalog   catalog.Catalog
	InLedger  *catalog.SQL // Catalog again, if it is in the ledger's database
	DryRun    bool         // no table is made or altered

	// Columns returns what a topic's rows are known to hold before any is read, and whether that is all.
	Columns func(ctx context.Context, state *ledger.State, topic string) (known record.Schema, complete bool, err error)
}

// Sink implements sink.Sink and files.Contents.
type Sink struct {
	*files.Sink
	config    Config
	warehouse catalog.Warehouse
	catalog   catalog.Catalog

	marks   atomic.Pointer[plan.Watermarks] // every commit that they count is in the tables
	shaping *semaphore.Weighted             // saves lanes from racing to make or alter a table; safety does not need it

	guarded sync.Map // topics

	mutex  sync.Mutex
	shapes map[catalog.Name]*shape // as last seen

	surveying   *semaphore.Weighted
	inventories map[catalog.Name]*inventory
}

// New returns a sink. It does not connect.
func New(config Config) *Sink {
	s := &Sink{
		config: config, warehouse: config.Warehouse, catalog: config.Catalog,
		shaping: semaphore.NewWeighted(1), surveying: semaphore.NewWeighted(1),
		shapes: map[catalog.Name]*shape{}, inventories: map[catalog.Name]*inventory{},
	}
	config.Files.Layout, config.Files.Enlist, config.Files.Apart = nil, s.enlist, s.landsApart
	s.Sink = files.New(config.Files)
	return s
}

// TableOf fills in a table's template. A topic's dots must not be taken for a namespace's, and many catalogs ignore case.
func TableOf(template, topic string) catalog.Name {
	return catalog.Name(strings.ReplaceAll(template, job.TopicPlaceholder, strings.ToLower(strings.ReplaceAll(topic, ".", "_"))))
}

func (s *Sink) tableOf(topic string) catalog.Name { return TableOf(s.Job.Sink.Table, topic) }

// landsApart reports whether another job in the warehouse keeps a topic in another table.
func (s *Sink) landsApart(other ledger.Fingerprint, topic string) bool {
	return !strings.EqualFold(string(TableOf(other["sink.table"], topic)), string(s.tableOf(topic)))
}

// Publish implements sink.Sink.
func (s *Sink) Publish(ctx context.Context) error {
	err := s.Sink.Publish(ctx)
	if !halt.Is(err) {
		return err
	}
	// A file that is missing may have joined its table before a crash, and been rewritten by another engine since.
	if caught, lookErr := s.catchUp(ctx); lookErr != nil || !caught {
		return err
	}
	return s.Sink.Publish(ctx)
}

// catchUp marks as published the commits that a table has, and reports whether there were any.
// No table takes a commit until the files of all up to it have their names.
func (s *Sink) catchUp(ctx context.Context) (bool, error) {
	if err := s.Sink.Guard(ctx, nil); err != nil {
		return false, err
	}
	state, err := s.Ledger.State(ctx)
	if err != nil {
		return false, err
	}
	var reached int64
	for name := range s.pending(state.Unpublished) {
		t, err := s.open(ctx, name, state.ID)
		if err != nil {
			return false, err
		}
		reached = max(reached, t.progress.Commit)
	}
	if state.Unpublished = state.Unpublished[:countThrough(state.Unpublished, reached)]; len(state.Unpublished) == 0 {
		return false, nil
	}
	state.Cursors = nil // they are ahead of these commits, so no watermark can come from them
	if err := s.enlist(ctx, state); err != nil {
		return false, err
	}
	return true, s.Ledger.MarkPublished(ctx, reached)
}

// countThrough counts the first commits, up to and including a number.
func countThrough(commits []ledger.Commit, number int64) (n int) {
	for n < len(commits) && commits[n].Number <= number {
		n++
	}
	return n
}
