package sim_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/test/hooks"
)

// file keeps its identity through moves, so that the checker can tell one that has been replaced.
type file struct {
	content []byte
	written time.Time

	records []int // once the checker has read it
}

// disk is a store in memory. Only the scheduler's goroutine touches it.
type disk struct {
	files   map[string]*file
	changed bool

	// tags number the files, by every name that they have had. They tell apart calls on names that differ only in their ids.
	tags map[string]int
}

func (d *disk) put(name string, f *file) {
	if d.changed = true; f == nil {
		delete(d.files, name)
	} else {
		d.files[name] = f
	}
}

func (d *disk) find(name string) (*file, error) {
	if f := d.files[name]; f != nil {
		return f, nil
	}
	return &file{}, fs.ErrNotExist
}

func (d *disk) Create(context.Context, string, io.Reader) error { panic("a mount creates files") }

func (d *disk) Move(ctx context.Context, from, to string) error {
	if d.files[from] != nil && d.files[to] != nil {
		return fs.ErrExist
	}
	return d.Replace(ctx, from, to)
}

func (d *disk) Replace(_ context.Context, from, to string) error {
	f, err := d.find(from)
	if err == nil {
		d.put(from, nil)
		d.put(to, f)
		d.tags[to] = d.tags[from]
	}
	return err
}

func (d *disk) Open(_ context.Context, name string, offset int64) (io.ReadCloser, error) {
	f, err := d.find(name)
	return io.NopCloser(bytes.NewReader(f.content[min(int(offset), len(f.content)):])), err
}

func (d *disk) Read(_ context.Context, name string) ([]byte, error) {
	f, err := d.find(name)
	return f.content, err
}

func (d *disk) Size(_ context.Context, name string) (int64, error) {
	f, err := d.find(name)
	return int64(len(f.content)), err
}

func (d *disk) Written(_ context.Context, name string) (time.Time, error) {
	f, err := d.find(name)
	return f.written, err
}

func (d *disk) List(_ context.Context, dir string) ([]string, error) {
	var names []string
	for name := range d.files {
		if rest, inside := strings.CutPrefix(name, dir+"/"); inside {
			first, _, _ := strings.Cut(rest, "/")
			names = append(names, first)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	slices.SortStableFunc(names, func(a, b string) int { // an order that random ids do not change
		return cmp.Or(strings.Compare(withoutIDs(a), withoutIDs(b)), d.tags[dir+"/"+a]-d.tags[dir+"/"+b])
	})
	return names, nil
}

func (d *disk) Remove(_ context.Context, name string) error {
	d.put(name, nil)
	return nil
}

func (d *disk) Close() error { return nil }

// mount is the disk as one process reaches it.
type mount struct {
	store.Store
	*process
}

func (p *process) mount() mount {
	return mount{hooks.Store(p.disk, func(call string, act func() error) error {
		// The scheduler changes the disk only while this goroutine is blocked.
		if _, name, _ := strings.Cut(call, " "); p.disk.tags[name] != 0 {
			call += fmt.Sprintf(" #%d", p.disk.tags[name])
		}
		return p.ask(theStore, call, act)
	}), p}
}

// Create takes two steps, as on HDFS, so that half a file can be seen, left behind or deleted.
func (m mount) Create(_ context.Context, name string, r io.Reader) error {
	content, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	f := &file{content: content[:len(content)/2], written: time.Now()}
	var sum uint32
	if strings.HasSuffix(name, ".staged") {
		sum = crc32.ChecksumIEEE([]byte(withoutIDs(string(content))))
	}
	err = m.ask(theStore, fmt.Sprintf("Create %s %x", name, sum), func() error {
		if m.disk.files[name] != nil {
			return fs.ErrExist
		}
		m.disk.put(name, f)
		m.disk.tags[name] = m.steps
		return nil
	})
	if err != nil {
		return err
	}
	return m.ask(theStore, fmt.Sprintf("Close %s #%d", name, m.disk.tags[name]), func() error {
		if m.disk.files[name] != f {
			return fmt.Errorf("%s was deleted while it was written", name)
		}
		f.content = content
		return nil
	})
}
