package plan

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
)

// Alteration is what it means to give a job another fingerprint.
type Alteration struct {
	Changes []Change `json:"changes"`
	NewSink bool     `json:"new_sink"` // earlier output stays behind
}

// Change is one setting's part in an Alteration.
type Change struct {
	Key    string `json:"key"`
	Was    string `json:"was"`
	Is     string `json:"is"`
	Effect string `json:"effect"`
}

const laterOnly = "it holds for records that are still to be read, and what has landed stays as it is"

var effects = map[string]string{
	"sink.url":         "later records land there; earlier output and rejects stay behind, and the audit no longer looks for them",
	"sink.table":       "later records land there, and an aggregate's groups as they next change; the old table stays as it is",
	"sink.key":         "the positions of the keys so far are forgotten, so a backfill or a replay can overwrite a newer row",
	"dedupe.key":       "the keys so far are forgotten, so a repeat of a record that has landed will land too",
	"aggregate.window": "the results so far are forgotten, and any window that was not yet written with them",
	"aggregate.by":     "the results so far are forgotten, and any window that was not yet written with them",
}

// Alter says what each change does, and halts if together they would leave output that no reader could trust.
// Moved says that the job's files are in the new sink already.
func Alter(state *ledger.State, now ledger.Fingerprint, moved bool) (Alteration, error) {
	was := state.Fingerprint
	keys := was.Changed(now)
	changed := func(some ...string) bool {
		return slices.ContainsFunc(some, func(key string) bool { return slices.Contains(keys, key) })
	}
	moved = moved && state.SinkFiles > 0
	// An Iceberg table takes its files by way of the job's settings, so another table is another sink.
	relocates := changed("sink.url") || changed("sink.table") && strings.HasPrefix(now["sink.url"], job.IcebergScheme)
	a := Alteration{NewSink: relocates && !moved}
	for _, key := range keys {
		c := Change{key, was[key], now[key], effects[key]}
		switch {
		case key == "sink.url" && moved:
			c.Effect = "the job's files are there already, so it carries on"
		case key == "sink.table" && a.NewSink:
			c.Effect = effects["sink.url"]
		case strings.HasPrefix(key, job.MeasureKey):
			c.Effect = measureEffect(was, c)
		case c.Effect == "":
			c.Effect = laterOnly
		}
		a.Changes = append(a.Changes, c)
	}
	samePlace := !a.NewSink && !changed("sink.path", "sink.table") && now["sink.url"] != "stdout:"
	mixed := slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		redefined := strings.HasPrefix(key, job.MeasureKey) && was[key] != "" && now[key] != ""
		return !redefined && !slices.Contains([]string{"sink.format", "time.zone", "aggregate.window", "aggregate.by"}, key)
	})
	switch {
	case len(mixed) > 0 && samePlace && state.Files > 0:
		return a, halt.Errorf(halt.Mismatch, "changing %s is unsafe: the new output would lie among the old, and mean something else", strings.Join(mixed, " and ")).
			Try("change sink.table, sink.path or sink.url as well; a measure can take a new name instead")
	case relocates && len(state.Unpublished) > 0:
		return a, halt.Errorf(halt.Mismatch, "changing sink.url is unsafe: some committed files are not yet visible in the old sink").
			Try("stop the job's workers, and run it once with the old settings and --to latest")
	}
	return a, nil
}

func measureEffect(was ledger.Fingerprint, c Change) string {
	if c.Is == "" {
		return "its column stays, and is no longer updated"
	}
	for key, signature := range was {
		if strings.HasPrefix(key, job.MeasureKey) && signature == c.Is {
			return "it carries on from " + strings.TrimPrefix(key, job.MeasureKey) + ", and is filled in as each group next changes"
		}
	}
	return "it starts afresh, and covers only records that are still to be read"
}
