package migrate

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/draft"
)

// entry is a key of the job file, with a value or with keys under it.
type entry struct {
	key     string
	yaml    string
	entries []*entry
}

// newJob fixes the order of the sections. Those that stay empty are not written.
func newJob() *entry {
	j := &entry{}
	for key := range strings.FieldsSeq("name source format time per_topic filter derive aggregate sink commit") {
		j.in(key)
	}
	return j
}

// in returns the entry that keys lead to, which it adds if need be.
func (e *entry) in(keys ...string) *entry {
	for _, key := range keys {
		i := slices.IndexFunc(e.entries, func(other *entry) bool { return other.key == key })
		if i < 0 {
			i, e.entries = len(e.entries), append(e.entries, &entry{key: key})
		}
		e = e.entries[i]
	}
	return e
}

// set gives a key a value that stays text, unless that is empty.
func (e *entry) set(key, text string) {
	if text != "" {
		e.in(key).yaml = draft.Quote(text)
	}
}

func (e *entry) setList(key string, texts []string) {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = draft.Quote(text)
	}
	if len(texts) > 0 {
		e.in(key).yaml = "[" + strings.Join(quoted, ", ") + "]"
	}
}

func (e *entry) given() bool { return e.yaml != "" || slices.ContainsFunc(e.entries, (*entry).given) }

func (e *entry) write(p *draft.Page, indent string) {
	if e.given() {
		p.Line("%s%s", indent, strings.TrimSpace(draft.Quote(e.key)+": "+e.yaml))
	}
	for _, inner := range e.entries {
		inner.write(p, indent+"  ")
	}
}

func (m *migration) text() string {
	var p draft.Page
	p.Comment("# ", "Written by weir migrate. Try it with `weir check FILE` and `weir sample FILE`, and follow docs/migrate.md to cut over.")
	heading := func(text string, count int) {
		if count > 0 {
			p.Line("#\n# %s:", text)
		}
	}
	heading("Set in the environment", len(m.Variables))
	for _, v := range m.Variables {
		p.Comment("# - ", v.Name+": "+v.Holds)
	}
	heading("Before you run it", len(m.Notes))
	for _, note := range m.Notes {
		p.Comment("# - ", note)
	}
	heading("Not carried over", len(m.Left))
	var reasons []string
	names := map[string][]string{}
	for _, left := range m.Left {
		if names[left.Reason] = append(names[left.Reason], left.Setting); len(names[left.Reason]) == 1 {
			reasons = append(reasons, left.Reason)
		}
	}
	for _, reason := range reasons {
		p.Comment("# - ", strings.Join(names[reason], ", ")+": "+reason)
	}
	for _, section := range m.job.entries {
		if section.given() {
			p.Line("")
			section.write(&p, "")
		}
	}
	return p.String()
}
