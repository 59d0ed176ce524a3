// Package files lands rows as files in a store: it stages them under _weir/,
// and gives them their names once the ledger has the commit.
package files

import (
	"context"
	"log/slog"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/weir/weir/internal/bucket"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/store"
)

const (
	stagingDir = "_weir/staging"
	markersDir = "_weir/markers"
	probesDir  = "_weir/probes"
	piecesDir  = "_weir/pieces"
	rejectsDir = "_rejected"

	// maxTransfers caps a sink's calls to its store at any moment, and so its open files.
	maxTransfers = 8
)

// Router sorts one topic's rows into buckets. Its result is valid until its next call.
type Router interface {
	Route(rows *record.Rows) []bucket.Group
}

// Config is what a Sink is made of.
type Config struct {
	Job       *job.Job
	Root      string // the store's URL, for messages
	Store     store.Store
	Ledger    ledger.Ledger
	Layout    *bucket.Layout // nil if buckets are never sealed
	NewRouter func(topic string) Router
	NewWriter func() format.Writer
	Codec     func(job.Compression) format.Codec // a job's compression may change, so each file has its own
	Extension func(job.Compression) string
	SpoolDir  string
	Log       *slog.Logger

	// Enlist, unless it is nil, adds the unpublished commits' files to a table once they have their
	// names. It may be called again for the same commits. Retired files of rows are then the table's to delete.
	Enlist func(context.Context, *ledger.State) error

	// Apart, unless it is nil, reports whether another job under the root keeps a topic where this one's readers do not look.
	Apart func(other ledger.Fingerprint, topic string) bool
}

// Sink implements sink.Sink.
type Sink struct {
	Config
	transfers  chan struct{}
	publishing *semaphore.Weighted // saves lanes from doing the same work; safety does not need it
	claimed    map[string]string   // the topics that no other job was found to have; under publishing
	recipe     string
	announcer  announcer
	reswept    atomic.Int64 // when retired files were last deleted again, in Unix seconds
}

// New returns a sink. It does not connect.
func New(config Config) *Sink {
	return &Sink{Config: config, recipe: config.Job.Recipe(), transfers: make(chan struct{}, maxTransfers), publishing: semaphore.NewWeighted(1)}
}

// InParallel calls do for each index below n, within the cap on transfers, until one fails. Calls must not nest.
// Calls under way are left to finish, so that their work is not lost to the next attempt.
func (s *Sink) InParallel(ctx context.Context, n int, do func(i int) error) error {
	group, failed := errgroup.WithContext(ctx)
	for i := 0; i < n && failed.Err() == nil; i++ {
		s.transfers <- struct{}{}
		group.Go(func() error {
			defer func() { <-s.transfers }()
			return do(i)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
