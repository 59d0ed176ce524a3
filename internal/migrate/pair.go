package migrate

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
)

var (
	consumerKey = regexp.MustCompile(`^(group|group\.id|auto\.offset\.reset|zookeeper\..+|auto\.commit\..+)$`)
	timeField   = regexp.MustCompile(`^[^\s#"',;=]+$`)
)

// dotted spells a consumer's key as Kafka does.
func dotted(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", ".")) }

// consumerKeys counts what marks the consumer's file of a pair. A topic may have such a name too.
func consumerKeys(file *setting) (n int) {
	for _, s := range file.all() {
		if consumerKey.MatchString(dotted(s.key)) {
			n++
		}
	}
	return n
}

// fromPair reads a file of TOPIC=TIME_FIELD lines, and one of a ZooKeeper consumer's settings.
func (m *migration) fromPair(topics, consumer *setting) error {
	m.From = "properties"
	if err := m.needPairFlags(); err != nil {
		return err
	}
	var group, reset *setting
	for _, s := range consumer.all() {
		switch name := dotted(s.key); {
		case name == "group" || name == "group.id":
			group = s
			s.leave("Weir does not join the old group, whose members would lose partitions to it. The job only takes its name.")
		case name == "auto.offset.reset":
			reset = s
		case strings.HasPrefix(name, "zookeeper."):
			s.leave("Weir talks only to the brokers, and keeps its offsets in its ledger.")
		case strings.HasPrefix(name, "auto.commit.") || strings.HasPrefix(name, "rebalance."):
			s.leave("Weir joins no group, and moves its offsets together with the files.")
		case name == "bootstrap.servers" || name == "metadata.broker.list":
			s.leave(overruled("--brokers"))
		}
	}
	m.job.set("name", cmp.Or(m.flags.Name, group.peek()))
	if err := cmp.Or(m.setBrokers(nil), m.setTimeFields(topics)); err != nil {
		return err
	}
	if reset != nil && !reset.takeIf("largest", "smallest", "latest", "earliest") {
		return refuse(reset, "is neither largest nor smallest").Try("write one of them, with no quotes and no comment after it")
	}
	start := strings.ToLower(cmp.Or(reset.peek(), "largest")) // the old consumer's default
	m.setStart(start == "largest" || start == "latest", "auto_offset_reset="+start, "import the offsets that it kept in ZooKeeper")
	for _, s := range consumer.all() {
		m.setClientProperty(dotted(s.key), s)
	}
	m.setHourlyLogs()
	return nil
}

func (m *migration) needPairFlags() error {
	var missing []string
	if len(m.flags.Brokers) == 0 && m.flags.Properties == "" {
		missing = append(missing, "-b HOST:PORT")
	}
	if m.flags.Sink == "" {
		missing = append(missing, "--sink hdfs://NAMENODE:8020/ROOT")
	}
	if m.flags.Zone == "" {
		missing = append(missing, "--zone ZONE (that of the old tool's machine, such as Asia/Shanghai)")
	}
	if len(missing) > 0 {
		return halt.Errorf(halt.Usage, "these files do not hold the brokers, the HDFS root or the time zone").Try("add %s", strings.Join(missing, " "))
	}
	return nil
}

func (m *migration) setTimeFields(topics *setting) error {
	var names []string
	for _, s := range topics.all() {
		name, err := job.CleanTopic(s.key)
		if err != nil {
			return refuse(topics, "has a line whose key cannot be a topic's name").Try("write one TOPIC=FIELD a line")
		}
		names = append(names, name)
		switch own := m.job.in("per_topic", name); {
		case s.takeIf("null"):
			own.in("format").set("value", "bytes") // nothing is read from them, so they need not be JSON
			own.in("time").set("from", "clock")
			m.note("A topic with from: clock goes by when Weir reads each record, so a backlog lands in the current hour. from: kafka would use when it was sent.")
		case timeField.MatchString(s.value):
			own.in("time").set("field", s.take())
			m.note("A time field may hold a count since 1970 or an ISO time; for any other, add its format. A record without a readable one goes to _rejected/.")
		default:
			return refuse(s, "is not followed by one field's name").Try("write TOPIC=FIELD, or TOPIC=null for the clock, with no quotes and no comment after it")
		}
	}
	if len(names) == 0 {
		return refuse(topics, "names no topics").Try("write one TOPIC=FIELD a line")
	}
	m.job.in("source").setList("topics", names)
	return nil
}

func (m *migration) setHourlyLogs() {
	m.job.in("time").set("zone", m.flags.Zone)
	m.job.in("time").set("lateness", "10m")
	m.setSinkFromFlag()
	sink := m.job.in("sink")
	sink.set("format", "text")
	sink.in("path").yaml = `""`
	sink.set("file", "{topic}{time:yyyyMMddHH}.log")
	sink.set("publish", "sealed")
	m.note("An hour's file becomes visible, whole, once its topic's times are time.lateness (10m) past the hour's end, or the clock is and the topic is idle. " +
		"Nothing is appended: later records for that hour go to .1.log, .2.log. With publish: commit, each minute's records are visible at once, in such numbered files.")
}
