//go:build services

package kinesis_test

import (
	"testing"

	"github.com/weir/weir/internal/source"
	"github.com/weir/weir/internal/source/sourcetest"
	"github.com/weir/weir/test/kinesistest"
	"github.com/weir/weir/test/realsvc"
)

func TestRealKeepsASuppliersPromises(t *testing.T) {
	sourcetest.Run(t, func(t *testing.T) sourcetest.Log {
		stream := kinesistest.Create(t, realsvc.Kinesis(t))
		return sourcetest.Log{
			Append: func(values ...string) { stream.Put("k", values...) },
			Open: func(limits source.Limits) source.Supplier {
				return open(t, realsvc.Kinesis(t), stream.Name).Supplier(limits)
			},
		}
	})
}
