package e2e_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weir/weir/internal/halt"
)

type fate struct {
	Outcome, Reason, Table string
	Commit                 int
	Exact                  bool
	Files                  []struct {
		Path, State string
		Row         int
	}
}

// locate takes PARTITION@OFFSET.
func (r *rig) locate(address string) []fate {
	r.Helper()
	return reportOf[struct{ Fates []fate }](r.weir(0, "locate", "JOB", r.topic+"/"+address, "--json")).Fates
}

// requireFate checks that a record has one fate, in at most one file.
func (r *rig) requireFate(address, outcome, file string, row int) fate {
	r.Helper()
	fates := r.locate(address)
	equal(r, "fates of "+address, len(fates), 1)
	got, want := fates[0].Outcome, strings.TrimSuffix(fmt.Sprint(outcome, " ", file, " ", row), "  0")
	for _, f := range fates[0].Files {
		got += fmt.Sprint(" ", f.Path, " ", f.Row)
	}
	equal(r, address, got, want)
	return fates[0]
}

// lineOf returns the file and the line that hold some text.
func (r *rig) lineOf(text string) (string, int) {
	name, content := r.holding(text)
	before, _, _ := bytes.Cut(content, []byte(text))
	return name, 1 + bytes.Count(before, []byte("\n"))
}

func TestLocateGivesEachOutcome(t *testing.T) {
	r := auditedRig(t, 1)
	r.set("filter", "id != 2")
	r.kafka.Produce(r.topic, 0, event(0), event(50), event(2), "not JSON", event(51), event(1))
	r.kafka.Send(&kgo.Record{Topic: r.topic, Key: []byte("k")})
	r.kafka.Begin().Produce(r.topic, 0, event(7)).Abort()
	r.open().mustLand()
	r.produce(0, 9, 10)

	name, line := r.lineOf(event(51))
	equal(r, "exact", r.requireFate("0@4", "landed", name, line).Exact, true)
	r.weir(0, "locate", "JOB", r.topic+"/0@4").says("landed (commit ", "row 2 of "+name)
	rejects, _ := r.holding("bm90IEpTT04=")
	equal(r, "reason", r.requireFate("0@3", "rejected", rejects, 1).Reason, r.rejects()[0].Reason)
	r.requireText(r.requireFate("0@2", "dropped", "", 0).Reason, "filter")
	r.requireText(r.requireFate("0@6", "dropped", "", 0).Reason, "tombstone")
	r.requireFate("0@7", "no_record", "", 0)
	r.requireFate("0@9", "unread", "", 0)
	r.requireFate("0@10", "no_record", "", 0)

	r.kafka.DeleteRecords(r.topic, 0, 9)
	r.requireFate("0@3", "rejected", rejects, 1)
	guess := r.locate("0@4")[0]
	equal(r, "without the source", fmt.Sprint(guess.Outcome, guess.Exact, len(guess.Files)), fmt.Sprint("read", false, 2))

	for _, wrong := range []string{r.topic + "/0", r.topic + "/0@-1", r.topic + "/5@0", "other/0@0", r.topic + "/0@99999999999999999999"} {
		r.weir(2, "locate", "JOB", wrong)
	}
}

func TestLocateAcrossResetsAndLoss(t *testing.T) {
	r := auditedRig(t, 1)
	r.set("source.on_data_loss", "skip")
	r.produce(0, 0, 10)
	r.open().mustLand()
	r.produce(0, 10, 30)
	r.kafka.DeleteRecords(r.topic, 0, 15)
	r.run("--to", "20")
	r.requireFate("0@12", "lost", "", 0)
	r.weir(0, "offsets", "reset", "JOB", "--to", "25", "--execute")
	r.requireFate("0@22", "skipped", "", 0)
	r.run("--from", "20")
	name, line := r.lineOf(event(22))
	r.requireFate("0@22", "landed", name, line)

	r.weir(0, "offsets", "reset", "JOB", "--to", "28", "--allow-duplicates", "--execute")
	equal(r, "after a rewind", r.locate("0@29")[1].Outcome, "unread")
	r.open().mustLand()
	twice := r.locate("0@29")
	if len(twice) != 2 || !twice[0].Exact || !twice[1].Exact || twice[0].Files[0].Path == twice[1].Files[0].Path {
		t.Fatalf("a record that landed twice: %+v", twice)
	}
}

func TestLocateInATable(t *testing.T) {
	r := auditedRig(t, 1)
	r.set("sink.url", "sqlite:shop.db", "sink.table", "events", "ledger", "")
	r.produce(0, 0, 10)
	r.open().mustLand()
	equal(r, "table", r.requireFate("0@7", "landed", "", 0).Table, "events")
}

func TestLocateAndAuditFilesThatAreNotYetVisible(t *testing.T) {
	for state, settings := range map[string][]string{"unpublished": nil, "hidden": {"sink.publish", "sealed"}} {
		t.Run(state, func(t *testing.T) {
			r := auditedRig(t, 1)
			r.set(settings...)
			r.produce(0, 0, 10)
			_, err := r.open().hooked(func(call string, act func() error) error {
				if strings.HasPrefix(call, "Move _weir/staging/") {
					return halt.Errorf(halt.Failed, "the worker dies")
				}
				return act()
			}).land(t.Context())
			equal(r, "halted", halt.Is(err), true)
			found := r.locate("0@7")[0]
			equal(r, "its place", fmt.Sprintln(found.Outcome, found.Files[0].State, found.Files[0].Row), fmt.Sprintln("landed", state, 8))
			r.requireDeep(10)
		})
	}
}
