package migrate

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/weir/weir/internal/halt"
)

var druidReasons = append([]reason{
	because(`(late|early)MessageRejection\w+`, "Weir does not drop records by the clock. A filter can bound their times, and aggregate.horizon their lateness."),
	because(`taskCount\w*|replicas|autoScalerConfig`, "One process reads all partitions. For several, set source.group."),
	because(`missingValue`, "A record with no time is rejected."),
	because(`multiValueHandling|listDelimiter`, "A dimension with several values lands as one text."),
	because(`createBitmapIndex|spatialDimensions`, "Weir builds no indexes."),
	because(`intervals`, "Druid ignores it for streams too."),
	because(`suspended`, "Use weir suspend."),
	because(`tuningConfig|context|taskDuration|completionTimeout|startDelay|ioConfig\.period|pollTimeout|idleConfig`, "Weir has no tasks or segments to tune. See commit.every and --memory."),
}, clientReasons...)

var (
	tableSink   = regexp.MustCompile(`(?i)^\s*(sqlite|mysql|postgres|postgresql|iceberg):`)
	printedSink = regexp.MustCompile(`(?i)^\s*(stdout|-)\s*$`)
)

// specIn finds a supervisor's sections, which the new layout wraps in spec.
func specIn(file *setting) *setting {
	for _, spec := range []*setting{file.get("spec"), file} {
		if len(spec.get("dataSchema").all()) > 0 {
			return spec
		}
	}
	return nil
}

// druid is the migration of a Kafka supervisor spec.
type druid struct {
	*migration
	schema    *setting
	parseSpec *setting // of the old layout, or nil

	fields     map[string][]string // the paths of flattened fields; nil for one that Weir cannot compute
	flattened  []string            // the names of those that it can, in order
	columns    []column
	positional bool // records are CSV or TSV
	rollup     bool
	kafkaTime  string // the name of the record's timestamp, if the spec can use it
}

func (m *migration) fromDruid(file *setting) error {
	spec := specIn(file)
	ioConfig := spec.get("ioConfig")
	d := &druid{migration: m, schema: spec.get("dataSchema"), parseSpec: spec.get("dataSchema", "parser", "parseSpec"), fields: map[string][]string{}}
	m.From, m.reasons = "druid", druidReasons
	for _, section := range []*setting{file, spec, ioConfig, spec.get("tuningConfig")} {
		if kind := section.get("type"); kind != nil && !kind.takeIf("kafka") {
			return refuse(kind, "is not kafka").Try("give the spec of a Kafka supervisor")
		}
	}
	for _, key := range []string{"dataSchema", "ioConfig", "tuningConfig"} {
		if spec != file {
			file.get(key).leave("Druid's API repeats what is under spec.")
		}
	}
	name := d.schema.get("dataSource").take()
	switch {
	case ioConfig == nil || name == "":
		return refuse(spec, "needs an ioConfig and a dataSchema.dataSource").Try("give the whole spec")
	case m.flags.Sink == "":
		return halt.Errorf(halt.Usage, "a supervisor spec does not say where Weir should land").Try("add --sink URL: a database, an Iceberg warehouse or a folder")
	}
	m.job.set("name", cmp.Or(flagOr("--name", m.flags.Name, file.get("id")), name))
	if err := cmp.Or(d.setSource(ioConfig), d.setFormat(ioConfig.get("inputFormat")), d.setRows()); err != nil {
		return err
	}
	d.setFailures(spec.get("tuningConfig"))
	return d.setSink(name)
}

func (d *druid) setSource(ioConfig *setting) error {
	consumer, source := ioConfig.get("consumerProperties"), d.job.in("source")
	if err := d.setBrokers(consumer.get("bootstrap.servers")); err != nil {
		return err
	}
	source.setList("topics", commaList(ioConfig.get("topic").take()))
	source.set("pattern", ioConfig.get("topicPattern").take())
	earliest := ioConfig.get("useEarliestOffset")
	earliest.takeIf("false") // the default
	ioConfig.get("stream").takeIf(ioConfig.get("topic").peek(), ioConfig.get("topicPattern").peek())
	ioConfig.get("useEarliestSequenceNumber").takeIf(earliest.peek())
	d.setStart(!earliest.takeIf("true"), "the spec's useEarliestOffset", "import the offsets in its metadata store")
	for _, s := range consumer.all() {
		d.setClientProperty(s.key, s)
	}
	if provider := consumer.get("druid.dynamic.config.provider"); provider.get("type").takeIf("environment") {
		for _, s := range provider.get("variables").all() {
			if variableName.MatchString(s.value) && d.carriesClient(s.key, s) {
				source.in("properties", s.key).yaml = d.variable(s.take(), "the value of "+s.key)
			}
		}
	}
	return nil
}

func (d *druid) setFailures(tuning *setting) {
	if reset := tuning.get("resetOffsetAutomatically"); !reset.takeIf("false") && reset.takeIf("true") {
		d.job.in("source").set("on_data_loss", "skip")
	}
	report := tuning.get("reportParseExceptions")
	report.takeIf("false")
	if report.takeIf("true") || tuning.get("maxParseExceptions").takeIf("0") {
		d.job.in("format").set("on_bad_record", "fail")
	}
}

// segmentFolders are the folders for each segmentGranularity. A % marks where a name starts.
var segmentFolders = map[string]string{
	"hour": "%dt={time:yyyy-MM-dd}/%hour={time:HH}", "day": "%dt={time:yyyy-MM-dd}",
	"month": "%month={time:yyyy-MM}", "year": "%year={time:yyyy}",
}

func (d *druid) setSink(dataSource string) error {
	d.setSinkFromFlag()
	sink, segments := d.job.in("sink"), d.schema.get("granularitySpec", "segmentGranularity")
	rolledUp := d.job.in("aggregate").given()
	switch {
	case !isTemplateText(dataSource):
		return refuse(d.schema.get("dataSource"), "holds a brace, which a table's or folder's name cannot")
	case printedSink.MatchString(d.flags.Sink):
		segments.leave("This sink has no folders of time.")
	case tableSink.MatchString(d.flags.Sink):
		sink.set("table", dataSource)
		segments.leave("A table has no segments.")
	default:
		path, ok := segmentFolders[strings.ToLower(cmp.Or(segments, &setting{value: "day"}).take())]
		if !ok {
			path = segmentFolders["day"]
			segments.leave("The job has a folder for each day.")
		}
		prefix := "" // readers let a folder's name hide a column of the same name
		for _, name := range []string{"dt", "hour", "month", "year"} {
			if strings.Contains(path, "%"+name) && d.taken(name) {
				prefix = "event_"
			}
		}
		sink.set("format", "parquet")
		sink.set("path", dataSource+"/"+strings.ReplaceAll(path, "%", prefix))
	}
	if rolledUp {
		d.note("In a SQL table, a window's row takes late records for aggregate.horizon (24h). In files it is written once, time.lateness (10m) after its end. Later records are rejected.")
	}
	return nil
}
