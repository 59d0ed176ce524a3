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

// NewBatch returns a spool for one of a lane's batches, which may take over an earlier one's file.
func NewBatch(dir string) *Spool { return &Spool{dir: dir, batch: true} }

// retire closes a spool's file, at once or when no other has come to need it.
func (s *Spool) retire() {
	file := s.file
	if !s.batch || s.failed || s.flushed < minSpareBytes || file.Truncate(s.flushed) != nil {
		_ = file.Close() // nothing in it is wanted any more
		return
	}
	kept := &spare{s.dir, file}
	spares.Lock()
	defer spares.Unlock()
	spares.waiting = append(spares.waiting, kept)
	time.AfterFunc(spareLife, func() {
		if takeSpare(func(other *spare) bool { return other == kept }) != nil {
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

// acquire returns a file, whose old content means nothing.
func (s *Spool) acquire() (*os.File, error) {
	if file := takeSpare(func(other *spare) bool { return s.batch && other.dir == s.dir }); file != nil {
		return file, nil
	}
	return openUnnamed(s.dir)
}
