package ledger

import (
	"context"

	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sqldb"
)

// State is a job as of one commit.
type State struct {
	Job
	LastCommitID string            `json:"last_commit_id"`
	Cursors      []Cursor          `json:"cursors"`     // in order, the retired ones too
	Unpublished  []Commit          `json:"unpublished"` // in order
	Schemas      map[string]Schema `json:"schemas"`     // the latest, by topic
}

// Versions returns the version that each Claim's cursor has now.
func (s *State) Versions() map[int64]int64 {
	versions := map[int64]int64{revisions: s.Revision, redos: s.Redone}
	for _, c := range s.Cursors {
		versions[c.ID] = c.Version
	}
	return versions
}

// ByPartition groups the cursors that are not retired, in order.
func (s *State) ByPartition() map[record.Partition][]Cursor {
	groups := map[record.Partition][]Cursor{}
	for _, c := range s.Cursors {
		if !c.Retired {
			groups[c.Partition] = append(groups[c.Partition], c)
		}
	}
	return groups
}

// Topics maps each topic that the job reads to its cluster's id.
func (s *State) Topics() map[string]string {
	topics := map[string]string{}
	for _, c := range s.Cursors {
		if !c.Retired {
			topics[c.Topic] = c.Cluster
		}
	}
	return topics
}

// State implements Ledger.
func (l *SQL) State(ctx context.Context) (state *State, err error) {
	err = l.db.Read(ctx, func(tx *sqldb.Tx) error {
		job, err := l.readJob(tx)
		if err == nil {
			state, err = readState(tx, job)
		}
		return err
	})
	return state, err
}

func readState(tx *sqldb.Tx, job Job) (*State, error) {
	state := &State{Job: job}
	_, err := tx.Row(`SELECT id FROM weir_commits WHERE job = ? AND number = ?`,
		sqldb.Args{job.ID, job.LastCommit}, &state.LastCommitID)
	if err != nil {
		return nil, err
	}
	if state.Cursors, err = readCursors(tx, job.ID); err != nil {
		return nil, err
	}
	if state.Schemas, err = readSchemas(tx, job.ID); err != nil {
		return nil, err
	}
	unpublished, err := sqldb.Select(tx, func(number *int64) sqldb.Args { return sqldb.Args{number} },
		`SELECT commit_number FROM weir_unpublished WHERE job = ? ORDER BY commit_number`, job.ID)
	if err != nil {
		return nil, err
	}
	for _, number := range unpublished {
		commits, err := readCommits(tx, job.ID, number, number)
		if err != nil {
			return nil, err
		}
		state.Unpublished = append(state.Unpublished, commits...)
	}
	return state, nil
}
