package iceberg

import (
	"fmt"
	"testing"
	"time"

	"github.com/weir/weir/internal/sink/iceberg/catalog"
)

func TestSnapshotsExpireByTheTablesRules(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		keep       *time.Duration
		properties map[string]string
		refs       map[string]catalog.Ref
		want       string
	}{
		"five days by default": {want: "[1 2 3]"},
		"all but the head":     {keep: new(time.Duration), want: "[1 2 3 4 5 6 7]"},
		"the table's age":      {properties: map[string]string{maxAgeProperty: fmt.Sprint((7 * day).Milliseconds())}, want: "[1]"},
		"the table's minimum":  {keep: new(time.Duration), properties: map[string]string{minKeptProperty: "6"}, want: "[1 2]"},
		"a tag":                {refs: map[string]catalog.Ref{"t": {Snapshot: 2, Type: "tag"}}, want: "[1 3]"},
		"a branch's minimum":   {refs: map[string]catalog.Ref{"b": {Snapshot: 3, Type: "branch", MinSnapshots: 2}}, want: "[1]"},
		"a branch's age":       {refs: map[string]catalog.Ref{"main": {Snapshot: 8, Type: "branch", MaxAgeMillis: (6 * day).Milliseconds()}}, want: "[1 2]"},
	} {
		m := &catalog.Metadata{CurrentSnapshot: 8, Properties: c.properties, Refs: c.refs}
		for id := int64(1); id <= 8; id++ { // one a day, and the last an hour ago
			m.Snapshots = append(m.Snapshots, catalog.Snapshot{ID: id, Parent: new(id - 1), Millis: time.Now().Add(time.Duration(id-8)*day - time.Hour).UnixMilli()})
		}
		var got []int64
		for _, s := range outlived(m, c.keep) {
			got = append(got, s.ID)
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s: %v expire, and %s should", name, got, c.want)
		}
	}
}
