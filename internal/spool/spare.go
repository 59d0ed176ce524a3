package spool

import (
	"os"
	"slices"
	"sync"
	"time"
)

// Under a backlog, large batches follow each other closely. One that overwrites the last one's
// file finds its pages in the cache, which spares the kernel a tenth of a JSON Lines job's time.

const (
	minSpareBytes = 32 << 20
	spareLife     = 3 * time.Second
)

type spare struct {
	dir  string
	file *os.File
}

var spares struct {
	sync.Mutex
	waiting []*spare
}

// retire closes a spool's file, at once or when no other has come to need it.
func retire(dir string, file *os.File, size int64) {
	if size < minSpareBytes {
		_ = file.Close() // nothing in it is wanted any more
		return
	}
	s := &spare{dir, file}
	spares.Lock()
	defer spares.Unlock()
	spares.waiting = append(spares.waiting, s)
	time.AfterFunc(spareLife, func() {
		if takeSpare(func(other *spare) bool { return other == s }) != nil {
			_ = file.Close()
		}
	})
}

func takeSpare(wanted func(*spare) bool) *os.File {
	spares.Lock()
	defer spares.Unlock()
	i := slices.IndexFunc(spares.waiting, wanted)
	if i < 0 {
		return nil
	}
	file := spares.waiting[i].file
	spares.waiting = slices.Delete(spares.waiting, i, i+1)
	return file
}

// acquire returns a file in dir, whose old content means nothing.
func acquire(dir string) (*os.File, error) {
	if file := takeSpare(func(s *spare) bool { return s.dir == dir }); file != nil {
		return file, nil
	}
	return openUnnamed(dir)
}
