package kafka_test

import (
	"testing"

	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/source"
	"github.com/weir/weir/internal/source/kafka"
	"github.com/weir/weir/internal/source/sourcetest"
	"github.com/weir/weir/test/kafkatest"
)

func TestKeepsASuppliersPromises(t *testing.T) {
	t.Parallel()
	brokers := kafkatest.Start(t).ListenAddrs()
	sourcetest.Run(t, func(t *testing.T) sourcetest.Log {
		client := kafkatest.Connect(t, brokers)
		topic := client.Topic(1)
		return sourcetest.Log{
			Append: func(values ...string) { client.Produce(topic, 0, values...) },
			Open: func(limits source.Limits) source.Supplier {
				supplier, err := kafka.Open(job.Source{Brokers: brokers, Topics: []string{topic}}, limits)
				if err != nil {
					t.Fatal(err)
				}
				return supplier
			},
		}
	})
}
