package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
)

// name chooses where each file will be published. A fixed name is only a
// proposal: the commit takes it from the ledger's counter, or is refused.
func (o *output) name(ctx context.Context, c *ledger.Commit) error {
	var fixed []string
	replaced := map[string]bool{} // a redo's rows are not to be hidden where their old selves were seen
	for _, b := range c.Buckets {
		replaced[b.SealPath] = true
	}
	for i := range o.files {
		f := &o.files[i]
		f.Bucket, f.Hidden = f.bucket.Name(), f.Hidden && !replaced[f.SealPath]
		switch stem := fmt.Sprintf("part-%s-%d", c.ID, i); {
		case f.Hidden:
			f.Path = path.Join(piecesDir, jobDir(o.sink.Job.Name), stem+".piece")
		case f.Kind == ledger.Rejects:
			f.Path = path.Join(f.bucket.Dir, stem+rejectsExtension)
		case f.bucket.File == "":
			f.Path = path.Join(f.bucket.Dir, stem+o.sink.Extension(job.Compression(f.Compression)))
		default:
			f.Fixed, fixed = true, append(fixed, f.Bucket)
		}
	}
	if len(fixed) == 0 {
		return nil
	}
	next, err := o.sink.Ledger.NextNumbers(ctx, fixed)
	if err != nil {
		return err
	}
	return o.number(ctx, next)
}

// number gives each fixed name the first number from its counter on that no file holds, whoever wrote it.
func (o *output) number(ctx context.Context, next map[string]int64) error {
	chosen := map[string]bool{}
	for i := range o.files {
		f := &o.files[i]
		for free := !f.Fixed; !free; next[f.Bucket]++ {
			f.Number = next[f.Bucket]
			f.Path = f.bucket.Numbered(f.Number)
			_, err := o.sink.Store.Size(ctx, f.Path)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			free = err != nil && !chosen[f.Path]
		}
		chosen[f.Path] = true
	}
	return nil
}
