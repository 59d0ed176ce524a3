package spool

import (
	"bytes"
	"io"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestASpareFileShowsNothingOfItsPast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewBatch(t.TempDir())
		fill := func(letter byte, size int) *os.File {
			want := bytes.Repeat([]byte{letter}, size)
			if _, err := s.Append(nil, want); err != nil {
				t.Fatal(err)
			}
			if got, err := io.ReadAll(io.NewSectionReader(s, 0, 2*minSpareBytes)); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("read %d bytes of %d, %v", len(got), size, err)
			}
			defer s.Close()
			return s.file
		}
		if large := fill('a', minSpareBytes); fill('b', 2*bufferSize) != large {
			t.Error("the file was not used again")
		}
		unwanted := fill('c', minSpareBytes)
		time.Sleep(2 * spareLife)
		if _, err := unwanted.Stat(); err == nil {
			t.Error("a spare file is still open")
		}
	})
}
