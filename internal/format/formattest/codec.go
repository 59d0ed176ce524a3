package formattest

import (
	"bytes"
	"io"

	"pgregory.net/rapid"

	"github.com/weir/weir/internal/format"
)

// Sections returns files as a Codec takes them.
func Sections(files ...[]byte) (sections []*io.SectionReader) {
	for _, data := range files {
		sections = append(sections, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
	}
	return sections
}

// Join returns one file made of all.
func Join(t rapid.TB, c format.Codec, files ...[]byte) []byte {
	t.Helper()
	sections := Sections(files...)
	if n, err := c.Joinable(sections); n != len(files) || err != nil {
		t.Fatalf("%d of %d files are joinable: %v", n, len(files), err)
	}
	var joined bytes.Buffer
	Must(t, c.Join(&joined, sections))
	return joined.Bytes()
}

// Hashes returns those of the rows of all the files.
func Hashes(t rapid.TB, c format.Codec, files ...[]byte) (hashes []uint64) {
	t.Helper()
	for _, file := range Sections(files...) {
		Must(t, c.Hashes(file, func(hash uint64) { hashes = append(hashes, hash) }))
	}
	return hashes
}
