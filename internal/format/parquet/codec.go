package parquet

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/job"
)

const (
	// maxFooterBytes bounds a join's memory, and stays under the 100 MB at which Java's readers refuse a footer.
	maxFooterBytes = 64 << 20

	// chunkBytes is about what a footer says of a chunk, less its path and bounds.
	chunkBytes = 64
)

var errFull = errors.New("the footer would be too long")

type fileCodec struct {
	compression job.Compression
	maxFooter   int64
}

// NewCodec returns the Codec of Parquet files. It reads pages in any compression, and joins them in c.
func NewCodec(c job.Compression) format.Codec { return fileCodec{c, maxFooterBytes} }

func (c fileCodec) Joinable(files []*io.SectionReader) (int, error) {
	p, err := c.plan(files)
	return p.files, err
}

func (c fileCodec) Join(dst io.Writer, files []*io.SectionReader) error {
	p, err := c.plan(files)
	if err != nil {
		return err
	}
	if p.files < len(files) {
		return format.InFile(p.files, files, fmt.Errorf("it cannot join those before it: %w", p.obstacle))
	}
	j := newJoiner(dst, newWriter(c.compression, defaultLimits), p.root)
	for n, file := range files {
		if err := j.add(file); err != nil {
			return format.InFile(n, files, err)
		}
	}
	return j.finish(p.createdBy)
}

// joinPlan describes the file that some first files would make.
type joinPlan struct {
	files          int
	obstacle       error // why the next file is not among them
	root           *node
	createdBy      string // the first file's, which is the oldest
	groups, bounds int64  // the number of row groups, and the bytes in their statistics
}

// plan holds one footer at a time.
func (c fileCodec) plan(files []*io.SectionReader) (p joinPlan, _ error) {
	if len(files) == 0 {
		return p, errors.New("there are no files to join")
	}
	for n, file := range files {
		f, err := openStored(file)
		if err != nil {
			return joinPlan{}, format.InFile(n, files, err)
		}
		next, err := p.with(f)
		if err == nil && n > 0 && (next.groups > math.MaxInt16 || next.footerBytes() > c.maxFooter) {
			err = errFull
		}
		if err != nil {
			p.obstacle = err
			break
		}
		p = next
	}
	return p, nil
}

func (p joinPlan) with(f storedFile) (_ joinPlan, err error) {
	for _, group := range f.Metadata().RowGroups {
		p.groups++
		for i := range group.Columns {
			s := &group.Columns[i].MetaData.Statistics
			p.bounds += int64(len(s.Min) + len(s.Max) + len(s.MinValue) + len(s.MaxValue))
		}
	}
	if p.files++; p.files == 1 {
		p.root, p.createdBy = f.root, f.Metadata().CreatedBy
		return p, nil
	}
	p.root, err = mergeSchemas(p.root, f.root)
	return p, err
}

func (p joinPlan) footerBytes() int64 {
	perGroup := 0
	for _, leaf := range p.root.leaves() {
		perGroup += chunkBytes
		for _, name := range leaf.path {
			perGroup += 1 + len(name)
		}
	}
	return p.groups*int64(perGroup) + p.bounds
}
