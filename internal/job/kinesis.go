package job

import "regexp"

// Kinesis names a stream to read in place of Kafka's topics. An empty region or endpoint is left to AWS's standard settings.
type Kinesis struct{ Stream, Region, Endpoint string }

var streamName = regexp.MustCompile(`^[\w-][\w.-]{0,127}$`) // no dot first, since it can name a folder

// IsKinesis reports whether the source is a Kinesis stream, and not Kafka.
func (s Source) IsKinesis() bool { return s.Kinesis.Stream != "" }

func kinesisKeys(k *Kinesis) table {
	return table{
		"source.kinesis.stream":   into(&k.Stream, matching(streamName, "a stream's name", "write its name and not its ARN: up to 128 letters, digits, dots, dashes and underscores")),
		"source.kinesis.region":   into(&k.Region, matching(regionName, "a region", "write its code, such as eu-west-1")),
		"source.kinesis.endpoint": into(&k.Endpoint, text(ParseEndpoint, "write http://HOST:PORT or https://HOST, with no user or password")),
	}
}

// finishKinesis refuses the keys that are Kafka's alone, and makes the stream the source's one topic.
func (s *Source) finishKinesis(given settings) error {
	if !s.IsKinesis() {
		return given["source.kinesis"].errorf("source.kinesis names no stream").Try("add `stream: NAME` under it")
	}
	for _, key := range []string{"source.brokers", "source.properties", "source.topics", "source.pattern", "source.exclude", "source.group"} {
		if given[key].given() {
			return given[key].errorf("%s is for Kafka, and has no use with source.kinesis", key).Try("remove one of them")
		}
	}
	s.Topics = []string{s.Kinesis.Stream}
	return nil
}
