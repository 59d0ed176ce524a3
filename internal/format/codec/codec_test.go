package codec

import (
	"bytes"
	"testing"

	"github.com/klauspost/compress/snappy"

	"github.com/weir/weir/internal/job"
)

func TestAsSnappyIsSnappy(t *testing.T) {
	c := New(job.Snappy)
	for _, size := range []int{1, 60, 61, 1 << 16, 1<<16 + 1, 3 << 20} {
		block := bytes.Repeat([]byte("weir"), size)[:size]
		if got, err := snappy.DecodeStrict(nil, c.AsSnappy(block)); err != nil || !bytes.Equal(got, block) {
			t.Errorf("%d bytes read back as %d, %v", size, len(got), err)
		}
	}
}
