package job

import (
	"fmt"
	"math"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxTopicBytes     = 249 // Kafka's limit
	defaultBrokerPort = "9092"

	brokerFix = "write HOST:PORT, such as localhost:9092"
	topicFix  = "name the topic exactly; to match several, use source.pattern"
)

var (
	topicName     = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)
	brokerAddress = regexp.MustCompile(`^(?i:plaintext://|kafka://)?(?:([\pL\pN._-]+)|\[([0-9A-Za-z:.%]+)\])(?::([0-9]+))?$`)
)

// Reads reports whether the source takes the named topic.
func (s Source) Reads(topic string) bool {
	if s.Pattern == nil {
		return slices.Contains(s.Topics, topic)
	}
	return s.Pattern.MatchString(topic) && (s.Exclude == nil || !s.Exclude.MatchString(topic))
}

// CleanTopic returns name without the spaces around it, if Kafka allows such a topic.
func CleanTopic(name string) (string, error) {
	name = strings.TrimSpace(name)
	if !topicName.MatchString(name) || len(name) > maxTopicBytes || name == "." || name == ".." {
		return "", usage("%s is not a topic's name, which is up to %d letters, digits, dots, dashes and underscores", quote(name), maxTopicBytes).Try(topicFix)
	}
	return name, nil
}

// CleanBroker returns a broker's address as HOST:PORT.
func CleanBroker(address string) (string, error) {
	match := brokerAddress.FindStringSubmatch(strings.TrimSpace(address))
	if match == nil || wholeNumber.MatchString(match[1]) { // a port alone
		return "", usage("%s is not a broker's address", quote(address)).Try(brokerFix)
	}
	if ip, _ := netip.ParseAddr(match[2]); match[2] != "" && !ip.Is6() {
		return "", usage("%s has brackets, but no IPv6 address in them", quote(address)).Try("drop the brackets: a list in quotes or in a variable is written a:9092,b:9092")
	}
	host, port := match[1]+match[2], match[3]
	if port == "" {
		port = defaultBrokerPort
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", usage("the port in %s is not from 1 to 65535", quote(address)).Try(brokerFix)
	}
	return net.JoinHostPort(host, port), nil
}

func parseRate(text string) (float64, error) {
	rate, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || rate <= 0 || math.IsNaN(rate) || math.IsInf(rate, 0) {
		return 0, fmt.Errorf("%s is not a number of records a second above 0", quote(text))
	}
	return rate, nil
}

// finish checks the source's keys against each other, and reads its start in zone.
func (s *Source) finish(given settings, zone *time.Location) (err error) {
	if given["source.kinesis"].given() || s.Kinesis != (Kinesis{}) {
		err = s.finishKinesis(given)
	} else {
		err = s.finishKafka(given)
	}
	if start := given["source.start"]; err == nil && start.given() {
		s.Start, err = s.parseStart(start, zone)
	}
	return err
}

func (s *Source) finishKafka(given settings) error {
	source := given["source"].or(given[""])
	if err := s.readBrokers(given["source.brokers"]); err != nil {
		return err
	}
	switch {
	case len(s.Brokers) == 0:
		return given["source.brokers"].or(source).errorf("source.brokers is missing or empty").Try("add `brokers: [localhost:9092]` under source")
	case s.Pattern != nil && given["source.topics"].given():
		return given["source.pattern"].errorf("source has both topics and pattern").Try("keep one of them")
	case s.Pattern == nil && len(s.Topics) == 0:
		return given["source.topics"].or(source).errorf("source names no topics").Try("add `topics: [NAME]` or a pattern under source")
	case s.Pattern == nil && s.Exclude != nil:
		return given["source.exclude"].errorf("source.exclude needs source.pattern").Try("remove it, and list only the topics to read")
	}
	return nil
}

func (s *Source) parseStart(v value, zone *time.Location) (Position, error) {
	if v.shape == mapping {
		v.shape, v.text = scalar, asJSON(v)
	}
	start, err := text(func(text string) (Position, error) { return ParsePosition(text, zone, time.Now()) }, positionFix)(v)
	for partition := range start.Offsets {
		if !s.Reads(partition.Topic) {
			return start, v.errorf("source.start names the topic %s, which the source does not read", partition.Topic).Try("remove it, or add it to the source")
		}
	}
	return start, err
}

// asJSON spells Spark's offsets again after YAML has read them as a mapping.
func asJSON(v value) string {
	if v.shape != mapping {
		return v.text
	}
	members := make([]string, len(v.items))
	for i, item := range v.items {
		members[i] = strconv.Quote(item.key) + ":" + asJSON(item)
	}
	return "{" + strings.Join(members, ",") + "}"
}

// Names returns the topics, or else their pattern.
func (s Source) Names() []string {
	if s.Pattern != nil {
		return []string{s.Pattern.String()}
	}
	return s.Topics
}
