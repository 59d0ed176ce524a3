package job

import (
	"fmt"
	"slices"
	"strings"
)

// Fingerprint holds, by their keys, the settings that decide where a record lands and what the job's state
// means. A change to one would strand or misread what is there.
func (j *Job) Fingerprint() map[string]string {
	settings := map[string]string{
		"sink.url": j.Sink.Name(), "sink.format": string(j.Sink.Format), "sink.path": j.Sink.Path, "sink.file": j.Sink.File, "time.zone": j.Default.Time.Zone.String(),
	}
	if j.Sink.Kind != Files {
		// A database holds its own ledger, so it is the same one by whatever address it is reached.
		settings = map[string]string{"sink.url": j.Sink.URL.Scheme + ":", "sink.table": j.Sink.Table, "sink.key": strings.Join(j.Sink.Key, ", ")}
	}
	if j.Sink.Kind == Iceberg {
		settings = map[string]string{"sink.url": j.Sink.Name(), "sink.table": j.Sink.Table}
	}
	if j.Program != "" {
		settings["program"] = string(j.Program)
	}
	var key, by []string
	for _, name := range j.Dedupe.Key {
		if i := slices.IndexFunc(j.typical().Format.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
			key = append(key, j.Meaning(name)+" "+j.typical().Format.Columns[i].Type.String())
		} else {
			key = append(key, j.Meaning(name))
		}
	}
	a := j.Aggregate
	for _, name := range a.By {
		by = append(by, j.Meaning(name))
	}
	if a.Window != "" && j.Sink.ByTopic() {
		by = append(by, TopicPlaceholder)
	}
	for _, m := range a.Measures {
		settings[MeasureKey+m.Name] = j.Signature(m)
	}
	settings["dedupe.key"], settings["aggregate.by"], settings["aggregate.window"] = strings.Join(key, ", "), strings.Join(by, ", "), string(a.Window)
	if a.Window == EventWindow {
		settings["aggregate.window"] = fmt.Sprintf("%s in %s", a.Length, j.Default.Time.Zone)
	}
	return settings
}

// MeasureKey comes before a measure's name in a fingerprint.
const MeasureKey = "aggregate.measures."

// Name is the sink's URL without its user, password or options.
func (s Sink) Name() string {
	if s.Kind == Console || s.Kind == Handler {
		return s.URL.Scheme
	}
	name := s.URL.Scheme + "://" + s.URL.Host + s.URL.Path
	if s.Kind == Iceberg {
		return IcebergScheme + name
	}
	return name
}

// Signature is the same for two measures only if one can carry on from the other's state.
func (j *Job) Signature(m Measure) string { return string(m.Function) + "(" + j.Meaning(m.Input) + ")" }

// Meaning spells a name with the path or expression that it stands for, if that is not plain.
func (j *Job) Meaning(name string) string {
	t := j.typical()
	if i := slices.IndexFunc(t.Format.Columns, func(c Column) bool { return c.Name == name && JoinPath(c.From) != name }); i >= 0 {
		return name + " from " + JoinPath(t.Format.Columns[i].From)
	}
	if i := slices.IndexFunc(t.Derive, func(d Derived) bool { return d.Name == name }); i >= 0 {
		return name + " = " + strings.Join(strings.Fields(t.Derive[i].Text), " ")
	}
	return name
}

func (j *Job) typical() Topic {
	if j.UsesDefault() || len(j.Source.Topics) == 0 {
		return j.Default
	}
	return j.Topic(slices.Min(j.Source.Topics))
}
