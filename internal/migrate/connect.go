package migrate

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var connectReasons = append([]reason{
	because(`transforms|predicates`, "Weir runs no transforms, so records land as they were sent: unmasked, unfiltered and under their own topic. Use filter, derive and format.columns."),
	because(`flush\.size`, "A commit ends by commit.every or commit.bytes, and not by a count of records."),
	because(`tasks\.max`, "One process reads all partitions. For several, set source.group."),
	because(`key\.converter|header\.converter|store\.kafka|keys\.format|headers\.format`, "Only values land. format.metadata adds keys and headers as columns."),
	because(`s3\.(part|retry|wan|http)|retry\.backoff\.ms`, "Weir sizes and retries its own writes."),
	because(`logs\.dir`, "The ledger takes the place of the write-ahead log."),
	because(`hive`, "Weir does not call Hive. `weir ddl` prints the table, and sink.on_seal can add its partitions."),
	because(`hadoop\.conf\.dir|hadoop\.home|hdfs\.namenode\.principal`, "Weir reads Hadoop's settings from HADOOP_CONF_DIR."),
	because(`aws|s3\.credentials`, "Weir finds its keys as AWS's tools do, as in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."),
	because(`errors`, "A bad record goes to _rejected/ with its reason, and an outage is waited out."),
	because(`behavior\.on\.null\.values`, "Tombstones are dropped and counted."),
	because(`schema\.compatibility`, "New fields become columns, and no record is projected onto another schema."),
	because(`file\.delim|filename\.offset\.zero\.pad\.width|format\.bytearray\.extension`, "Weir names its own files, and keeps their offsets in its ledger."),
	because(`timestamp\.(extractor|field)|path\.format|partition\.(duration\.ms|field\.name)|locale`, "The job's folders do not depend on it."),
	because(`(offset|config|status)\.storage|offset\.flush|plugin\.path|rest|listeners|config\.providers|internal`, "Only a Connect worker has a use for it."),
}, clientReasons...)

// providerReference is what a worker replaces from elsewhere, such as ${file:/secrets:bucket}.
var providerReference = regexp.MustCompile(`\$\{[^}]*:[^}]*\}`)

// connectorIn finds a connector's settings, which the REST API may wrap with its name.
func connectorIn(file *setting) *setting {
	for _, config := range []*setting{file.get("config"), file} {
		if config.get("connector.class") != nil {
			return config
		}
	}
	return nil
}

// class returns a Java class's name without its package or outer class.
func class(name string) string { return name[strings.LastIndexAny(name, ".$")+1:] }

func commaList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' || r == '\t' })
}

// connect is the migration of one of Confluent's storage sinks.
type connect struct {
	*migration
	config, worker *setting // the worker may be nil
	s3             bool
}

func (m *migration) fromConnect(file, worker *setting) error {
	c := connect{migration: m, config: connectorIn(file), worker: worker}
	m.From, m.reasons = "connect", connectReasons
	for _, s := range c.config.all() {
		s.value = strings.TrimSpace(s.value) // as Connect does, in JSON too
	}
	kind := c.config.get("connector.class")
	switch name := strings.TrimSuffix(class(kind.take()), "Connector"); {
	case worker != nil && (connectorIn(worker) != nil || worker.get("bootstrap.servers") == nil && worker.get("value.converter") == nil):
		return refuse(worker, "is not a Connect worker's properties").Try("migrate one connector at a time")
	case !slices.Contains([]string{"S3Sink", "HdfsSink", "Hdfs3Sink"}, name) || strings.Contains(kind.value, ".") && !strings.HasPrefix(kind.value, "io.confluent."):
		return refuse(kind, "is not Confluent's HDFS or S3 sink").Try("draft a job with weir init")
	default:
		c.s3 = name == "S3Sink"
	}
	file.get("type").takeIf("sink")
	file.get("tasks").leave("They are the old connector's state.")
	name := cmp.Or(c.config.get("name"), file.get("name"))
	file.get("name").takeIf(name.peek())
	m.job.set("name", flagOr("--name", m.flags.Name, name))
	err := cmp.Or(c.setSource(name.peek()), c.setStore(), c.setFormats(), c.setFolders())
	c.setCommits()
	return cmp.Or(c.refuseReferences(), err)
}

// consumer returns the setting of the connector's consumer that is in force.
func (c connect) consumer(name string) *setting {
	return cmp.Or(c.config.get("consumer.override."+name), c.worker.get("consumer."+name))
}

func (c connect) setSource(name string) error {
	if err := c.setBrokers(cmp.Or(c.consumer("bootstrap.servers"), c.worker.get("bootstrap.servers"))); err != nil {
		return err
	}
	source := c.job.in("source")
	source.setList("topics", commaList(c.config.get("topics").take()))
	source.set("pattern", c.config.get("topics.regex").take())
	howToImport := "run `weir offsets import FILE --from-connect URL`, with the URL of its topics.dir"
	if c.s3 {
		howToImport = "run `weir offsets import FILE --from-group " + cmp.Or(c.consumer("group.id").peek(), "connect-"+cmp.Or(name, "NAME")) + "`"
	}
	reset := c.consumer("auto.offset.reset")
	reset.takeIf("earliest")
	c.setStart(reset.takeIf("latest"), "the connector's auto.offset.reset", howToImport)
	for _, s := range slices.Concat(c.worker.all(), c.config.all()) {
		switch property := strings.TrimPrefix(strings.TrimPrefix(s.key, "consumer."), "override."); {
		case s == c.consumer(property):
			c.setClientProperty(property, s)
		case s.parent == c.worker && c.consumer(property) != nil && property != s.key:
			s.leave("The connector overrides it.")
		case clientProperty.MatchString(property):
			s.leave("A sink's consumer takes only the worker's consumer.* and the connector's consumer.override.* settings.")
		}
	}
	return nil
}

func (c connect) setCommits() {
	var every int64
	for _, key := range []string{"rotate.interval.ms", "rotate.schedule.interval.ms"} {
		if millis, err := strconv.ParseInt(c.config.get(key).peek(), 10, 64); err == nil {
			if c.config.get(key).take(); millis > 0 && (every == 0 || millis < every) {
				every = millis
			}
		}
	}
	if every > 0 {
		c.job.in("commit").set("every", spellMillis(every))
	}
	c.config.get("behavior.on.null.values").takeIf("ignore")
	if tolerance := c.config.get("errors.tolerance"); tolerance.takeIf("none") {
		c.job.in("format").set("on_bad_record", "fail")
	} else if !tolerance.takeIf("all") {
		c.note("A bad record stopped the connector. Weir puts it in _rejected/ and goes on, unless format.on_bad_record is fail.")
	}
}

// spellMillis writes a duration in the largest unit that keeps it whole.
func spellMillis(n int64) string {
	unit := "ms"
	for _, next := range []struct {
		size int64
		unit string
	}{{1000, "s"}, {60, "m"}, {60, "h"}, {24, "d"}} {
		if n%next.size != 0 {
			break
		}
		n, unit = n/next.size, next.unit
	}
	return strconv.FormatInt(n, 10) + unit
}

func (c connect) refuseReferences() error {
	for _, s := range slices.Concat(c.config.all(), c.worker.all()) {
		if s.carried && providerReference.MatchString(s.value) {
			return refuse(s, "comes from a config provider, which only the worker can ask").Try("write its value in a copy of the file")
		}
	}
	return nil
}
