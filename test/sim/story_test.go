package sim_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// story is the job that a seed runs, and the troubles that it has. Each seed has only some of them,
// since a race is likelier when other faults do not keep cutting it short.
type story struct {
	iceberg, sealed, fixedNames, dedupe, inferred, fromLatest bool

	edited    bool // two versions of the job file start at once
	workers   int
	faults    []fault
	faultRate float64
	sluggish  float64 // the share of calls that are slow
}

func newStory(r *rand.Rand) story {
	chance := func(p float64) bool { return r.Float64() < p }
	s := story{
		iceberg: chance(0.2), dedupe: chance(0.35), inferred: chance(0.5), fromLatest: chance(0.4), workers: 2 + r.IntN(2),
		faultRate: []float64{0.002, 0.01, 0.02}[r.IntN(3)], sluggish: []float64{0, 0.01, 0.05}[r.IntN(3)],
		faults: append(slices.DeleteFunc(slices.Clone(faults), func(fault) bool { return chance(0.4) }), faults[r.IntN(len(faults))]),
	}
	if !s.iceberg {
		s.sealed, s.fixedNames, s.edited = chance(0.5), chance(0.5), chance(0.25)
	}
	return s
}

// jobFile is what differs among the job files of one story.
type jobFile struct {
	name, ledger, folder string
	every                time.Duration
}

var ownFile = jobFile{name: "job", ledger: "weir.db", folder: "v1", every: 3 * time.Second}

func (s story) text(f jobFile) []byte {
	var text strings.Builder
	add := func(wanted bool, format string, args ...any) {
		if wanted {
			fmt.Fprintf(&text, format+"\n", args...)
		}
	}
	add(true, "name: %s\nledger: sqlite:%s\ncommit: {every: %s}\ntime: {field: t, format: millis, lateness: %s}", f.name, f.ledger, f.every, lateness)
	add(s.dedupe, "dedupe: {key: [k], within: 24h}")
	add(s.inferred, "format: {metadata: [offset]}")
	add(true, "source:\n  brokers: [localhost:1]\n  topics: [a]")
	add(s.fromLatest, "  start: latest")
	add(s.iceberg, "sink:\n  url: iceberg:%s\n  table: lake.a", root)
	add(!s.iceberg, "sink:\n  url: %s\n  path: '%s/{topic}/{time:yyyyMMddHHmm}'", root, f.folder)
	add(s.fixedNames, "  file: rows.jsonl")
	add(s.sealed, "  publish: sealed")
	return []byte(text.String())
}

// root is never touched, since the disk stands in for it.
const root = "/simulated"

// folderOf returns a bucket's folder.
func folderOf(version string, t time.Time) string {
	return version + "/a/" + t.UTC().Format("200601021504")
}
