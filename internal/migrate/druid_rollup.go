package migrate

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	granularities = map[string]time.Duration{
		"none": time.Millisecond, "second": time.Second, "minute": time.Minute, "five_minute": 5 * time.Minute,
		"ten_minute": 10 * time.Minute, "fifteen_minute": 15 * time.Minute, "thirty_minute": 30 * time.Minute,
		"hour": time.Hour, "six_hour": 6 * time.Hour, "eight_hour": 8 * time.Hour, "day": day, "p1d": day,
	}
	truncations = map[time.Duration]string{time.Second: "second", time.Minute: "minute", time.Hour: "hour", day: "day"}

	typedMetric = regexp.MustCompile(`^(long|double|float|string)(Sum|Min|Max|First|Last)$`)
	sketches    = []string{"hyperUnique", "thetaSketch", "HLLSketchBuild"}
)

// setRows gives the job its time, columns, filter and rollup.
func (d *druid) setRows() error {
	timeField, timeFormat, err := d.setTime()
	if err != nil {
		return err
	}
	spec, granularity := d.section("dimensionsSpec"), d.schema.get("granularitySpec")
	granularity.get("type").takeIf("uniform")
	discovers := d.discovers(spec)
	rollup := granularity.get("rollup")
	d.rollup = !rollup.takeIf("false") // it is on by default
	if rollup.takeIf("true"); d.rollup && discovers {
		d.rollup = false
		const why = "Weir groups only by dimensions that are listed, so each record lands as a row. List them all, and migrate again."
		rollup.leave(why)
		d.note("Druid rolled up by the dimensions that it discovered. " + why)
	}
	window := granularity.get("queryGranularity")
	d.job.in("time").set("zone", flagOr("--zone", d.flags.Zone, window.get("timeZone")))
	if d.job.in("time", "zone").given() {
		d.note("Druid read a time with no offset as UTC. Weir reads it in time.zone.")
	}
	by := d.declareDimensions(spec.get("dimensions").all())
	if d.rollup {
		d.setRollup(window, by)
	} else {
		d.setPlainRows(window, timeField, timeFormat)
	}
	if d.positional && timeField != "" && d.find(timeField).kind == "" {
		d.declare(timeField, "timestamp")
	}
	d.setFilter(d.schema.get("transformSpec", "filter"))
	if discovers && !d.positional {
		for _, field := range d.flattened {
			if d.find(field) == nil && d.path(field) != nil {
				d.declare(field, "string")
			}
		}
		d.job.in("format").set("new_fields", "add")
	}
	if d.positional && !d.rollup {
		d.note("Every field of a row lands, whether it was a dimension or not.")
	}
	d.writeColumns()
	return nil
}

// discovers reports whether Druid took dimensions from the records.
func (d *druid) discovers(spec *setting) bool {
	discovers := len(spec.get("dimensions").all()) == 0
	for _, key := range []string{"useSchemaDiscovery", "includeAllDimensions"} {
		discovers = strings.EqualFold(spec.get(key).take(), "true") || discovers
	}
	if exclusions := spec.get("dimensionExclusions"); discovers {
		exclusions.leave("With discovered columns every field lands. To keep some out, list the dimensions.")
	} else {
		exclusions.takeAll() // what is not listed does not land
	}
	return discovers
}

// length reads a queryGranularity that is the same for every window, or returns 0.
func length(s *setting) (d time.Duration) {
	switch kind := strings.ToLower(cmp.Or(s.get("type"), s, &setting{value: "none"}).take()); kind {
	case "duration":
		millis, _ := strconv.ParseInt(s.get("duration").take(), 10, 32)
		d = time.Duration(millis) * time.Millisecond
	case "period":
		period := strings.ToLower(s.get("period").take())
		if d = granularities[period]; strings.HasPrefix(period, "pt") {
			d, _ = time.ParseDuration(period[2:])
		}
	default:
		d = granularities[kind]
	}
	return max(d.Truncate(time.Millisecond), 0)
}

func (d *druid) setRollup(granularity *setting, by []string) {
	window := length(granularity)
	if window == 0 {
		window = day
		granularity.leave("Weir's windows all have one length and do not follow weeks or months, so the job rolls up by day.")
	}
	aggregate := d.job.in("aggregate")
	aggregate.set("window", spellMillis(window.Milliseconds()))
	aggregate.setList("by", by)
	d.note("Druid's __time is the column window_start.")
	measures := aggregate.in("measures")
	for _, s := range d.schema.get("metricsSpec").all() {
		if name, function, input := d.metric(s); function != "" {
			measures.set(name, function+"("+input+")")
		}
	}
	if !measures.given() {
		measures.set("row_count", "count()")
		d.note("An aggregate needs a measure, so the job adds row_count.")
	}
}

// setPlainRows lands a row for each record, in which a metric is just its input.
func (d *druid) setPlainRows(granularity *setting, timeField, timeFormat string) {
	at := "_timestamp"
	if timeField == "" {
		d.job.in("format").setList("metadata", []string{"timestamp"})
	} else {
		at = d.declare(timeField, "timestamp", cmp.Or(timeFormat, "auto"))
	}
	if window := length(granularity); truncations[window] != "" && !d.taken("__time") {
		d.job.in("derive").set("__time", "date_trunc('"+truncations[window]+"', "+ref(at)+")")
	} else if d.note("Druid's __time is the column %s.", at); window != time.Millisecond {
		granularity.leave("Times land as they were sent.")
	}
	for _, s := range d.schema.get("metricsSpec").all() {
		switch name, function, input := d.metric(s); {
		case function == "" || name == input:
		case d.taken(name):
			s.leave("A column has its name.")
		case function == "count":
			d.job.in("derive").set(name, "1")
		default:
			d.job.in("derive").set(name, ref(input))
		}
	}
}

// metric declares an aggregator's input. The function is empty if Weir has no such measure.
func (d *druid) metric(s *setting) (name, function, input string) {
	name, kind, field := s.get("name").take(), s.get("type").take(), s.get("fieldName").take()
	timeColumn := cmp.Or(s.get("timeColumn").take(), "__time")
	typed := typedMetric.FindStringSubmatch(kind)
	merges := s.get("isInputHyperUnique").take() == "true" || s.get("isInputThetaSketch").take() == "true"
	switch {
	case kind == "count":
		return name, "count", ""
	case field == "" || merges || timeColumn != "__time" || typed == nil && !slices.Contains(sketches, kind):
		s.leave("Weir has no measure for the metric " + name + ". One of a derived column may do the same.")
	case d.path(field) == nil:
		s.leave(uncomputed)
	case typed == nil:
		d.note("%s is no longer a sketch. A rollup counts distinct values exactly, and such counts cannot be added across rows.", name)
		return name, "count_distinct", d.declare(field, d.kindOf(field))
	default:
		if typed[1] == "long" {
			d.note("Druid cut the fraction off a long. Weir rejects a record whose value does not fit its column.")
		}
		return name, strings.ToLower(typed[2]), d.declare(field, strings.Replace(typed[1], "float", "double", 1))
	}
	return name, "", ""
}

// kindOf returns the type that a field has been given, or else Druid's default.
func (d *druid) kindOf(field string) string {
	if c := d.find(field); c != nil && c.kind != "" {
		return c.kind
	}
	return "string"
}
