package source

import (
	"context"
	"time"
)

// Expiring is a Supplier whose logs delete their records with age.
type Expiring interface {
	// Retention returns, for each of the topics, the age by its timestamp below which no record is deleted for being old.
	// It leaves out the topics that have no such age, and those of which the source refuses to say.
	Retention(ctx context.Context, topics []string) (map[string]time.Duration, error)
}
