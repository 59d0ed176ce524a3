// Package ledger keeps a job's cursors and commits in a SQL database.
package ledger

import (
	"context"
	"embed"
	"strings"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/weir/weir/internal/sqldb"
)

//go:embed migrations
var migrations embed.FS

// Tables lists those that the migrations make.
var Tables = []string{
	"weir_migrations", "weir_jobs", "weir_cursors", "weir_commits", "weir_unpublished", "weir_spans", "weir_files", "weir_names",
	"weir_schemas", "weir_retired", "weir_scopes", "weir_state", "weir_rejects", "weir_reject_pieces", "weir_unsealed", "weir_unannounced",
}

// Ledger is one job's account of what it has done. It is safe for concurrent use.
type Ledger interface {
	// Register gives the job its row if it has none. It must come before Commit
	// and Amend. It halts if the job has files under another fingerprint.
	Register(ctx context.Context) error

	// State returns the job as of one commit.
	State(ctx context.Context) (*State, error)

	// Commit records c and swaps its cursors, together or not at all, and sets
	// its number. It returns ErrConflict if a claim has moved, and ErrNameTaken
	// if a fixed name has been given out. After any other error c may have
	// landed: send the same c again.
	Commit(ctx context.Context, c *Commit) error

	// Amend lets decide fill in c from the job's state, while no other commit can
	// land, and then commits it unless decide returns false. After an error it may
	// have landed: call again with the same id, and decide is not asked twice.
	Amend(ctx context.Context, c *Commit, decide func(*State) (bool, error)) error

	// View runs read on one snapshot of the ledger's database.
	View(ctx context.Context, read func(*Tx) error) error

	// Update runs write while no commit can land, and records none. It is for changes that no record's outcome depends on yet.
	Update(ctx context.Context, write func(*Tx) error) error

	// MarkPublished records that the files of every commit up to number are visible.
	MarkPublished(ctx context.Context, number int64) error

	// NextNumbers returns, for each fixed name, the lowest number that no commit has taken or passed.
	NextNumbers(ctx context.Context, names []string) (map[string]int64, error)

	// Commits returns a page of the commits numbered from first to last, lowest first, with their spans and files.
	Commits(ctx context.Context, first, last int64) ([]Commit, error)
}

// SQL is a Ledger in a SQL database.
type SQL struct {
	db          *sqldb.DB
	name        string
	fingerprint Fingerprint
	id          atomic.Pointer[string] // set by Register
}

// New returns the named job's ledger. It does not connect.
func New(db *sqldb.DB, name string, fingerprint Fingerprint) *SQL {
	return &SQL{db: db, name: name, fingerprint: fingerprint}
}

// Migrate creates the ledger's tables, or brings them up to date.
func Migrate(ctx context.Context, db *sqldb.DB) error { return db.Migrate(ctx, migrations) }

// NewID returns a name that nothing else has. Later ones sort after earlier ones.
func NewID() string { return strings.ReplaceAll(uuid.Must(uuid.NewV7()).String(), "-", "") }
