package main

import (
	"bytes"
	"errors"
	"log"

	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kgo"
)

// javaLZ4 frames a batch as the Java client and librdkafka do: independent blocks of 64 KB, and no
// checksum of the content. franz-go's own frames have one block of up to 4 MB and that checksum.
type javaLZ4 struct{}

func (javaLZ4) Compress(dst *bytes.Buffer, src []byte, _ ...kgo.CompressFlag) ([]byte, kgo.CompressionCodecType) {
	frame := lz4.NewWriter(dst)
	refused := frame.Apply(lz4.BlockSizeOption(lz4.Block64Kb), lz4.ChecksumOption(false))
	_, err := frame.Write(src)
	if err := errors.Join(refused, err, frame.Close()); err != nil {
		log.Fatalf("load: lz4: %v", err) // the client would send the batch uncompressed, which is another workload
	}
	return dst.Bytes(), kgo.CodecLz4
}
