package job

import (
	"strings"
	"testing"
)

func TestKinesisSource(t *testing.T) {
	const sink = "\nsink: {url: /lake}\n"
	j := mustRead(t, "source: {kinesis: {stream: orders, region: eu-west-1, endpoint: 'http://localhost:4567/'}, start: latest}"+sink)
	expect(t, j.Source.Kinesis, Kinesis{"orders", "eu-west-1", "http://localhost:4567"})
	expect(t, j.Source.Topics, []string{"orders"})
	expect(t, j.Source.Start.Kind, Latest)
	for source, want := range map[string]string{
		"kinesis: {region: eu-west-1}":              "names no stream",
		"kinesis: {stream: 'arn:aws:kinesis:a/b'}":  "not a stream's name",
		"kinesis: {stream: ..}":                     "not a stream's name",
		"kinesis: {stream: a}, group: g":            "source.group is for Kafka",
		"kinesis: {stream: a}, brokers: [b]":        "source.brokers is for Kafka",
		"kinesis: {stream: a}, properties: {a: b}":  "source.properties is for Kafka",
		"kinesis: {stream: a, endpoint: localhost}": "not a server's URL",
	} {
		if _, err := read("source: {" + source + "}" + sink); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}
