package main

import (
	"bytes"
	"io"
	"testing"

	"github.com/pierrec/lz4/v4"
)

func TestFramesAreTheJavaClients(t *testing.T) {
	batch := bytes.Repeat([]byte("a record "), batchBytes/9)
	frame, _ := javaLZ4{}.Compress(new(bytes.Buffer), batch)
	// The magic number; version 1 with independent blocks and no checksums; blocks of 64 KB.
	if want := []byte{0x04, 0x22, 0x4d, 0x18, 0x60, 0x40}; !bytes.HasPrefix(frame, want) {
		t.Errorf("the frame starts % x, want % x", frame[:len(want)], want)
	}
	if got, err := io.ReadAll(lz4.NewReader(bytes.NewReader(frame))); err != nil || !bytes.Equal(got, batch) {
		t.Errorf("read back %d of %d bytes: %v", len(got), len(batch), err)
	}
}
