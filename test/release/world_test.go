package release_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weir/weir/test/kafkatest"
)

// Every fixture remembers what is in this file, so none of it can change.
const (
	home      = "/tmp/weir-fixture"
	topic     = "events"
	clusterID = "weir-fixture"
	topicID   = "AQIDBAUGBwgJCgsMDQ4PEA=="

	landedEvents = 90 // half way through an hour, so that its seal and its windows are taken up again
	allEvents    = 240
	buyers       = 7
)

var cities = []string{"Lima", "Oslo"}

// basketOf makes each tenth event repeat the key of an early one.
func basketOf(id int) int {
	if id%10 == 9 {
		return id / 10
	}
	return id
}

// send produces an event a minute, and then one record that every job rejects. Events that no fixture has seen have one more field.
func send(kafka *kafkatest.Client, first, next int) {
	var records []*kgo.Record
	for id := first; id < next; id++ {
		at, more := time.Date(2025, time.March, 1, 9, id, 0, 0, time.UTC), ""
		if id >= landedEvents {
			more = `,"gift":true`
		}
		value := fmt.Appendf(nil, `{"id":%d,"t":%d,"basket":%d,"buyer":%d,"city":%q%s}`, id, at.UnixMilli(), basketOf(id), id%buyers, cities[id%2], more)
		records = append(records, &kgo.Record{Topic: topic, Partition: int32(id / 3 % 2), Value: value, Timestamp: at})
	}
	kafka.Send(append(records, &kgo.Record{Topic: topic, Value: []byte(`{"id":`), Timestamp: records[0].Timestamp})...)
}

// startWorld empties home, and starts a broker as it was when the fixtures were written.
func startWorld(t *testing.T) *kafkatest.Client {
	lock := flock.New(home + ".lock")
	must(t, lock.Lock())
	t.Cleanup(func() {
		defer lock.Close()
		must(t, os.RemoveAll(home))
	})
	must(t, os.RemoveAll(home))

	// Only its saved state can give the embedded broker a topic's id.
	saved := t.TempDir()
	for name, text := range map[string]string{
		"meta.json":   fmt.Sprintf(`{"version":1,"cluster_id":%q}`, clusterID),
		"topics.json": fmt.Sprintf(`{"version":1,"topics":[{"name":%q,"id":%q,"partitions":2,"replicas":1,"configs":{"retention.ms":"-1"}}]}`, topic, topicID),
	} {
		must(t, os.WriteFile(filepath.Join(saved, name), []byte(text), 0o600))
	}
	brokers := kafkatest.Start(t, kfake.DataDir(saved)).ListenAddrs()
	t.Setenv("BROKERS", brokers[0])
	kafka := kafkatest.Connect(t, brokers)
	send(kafka, 0, landedEvents)
	return kafka
}
