package estimate

import (
	"slices"
	"strings"
	"time"
)

const (
	// Files are too many if they pass this number a day, and are under smallFile on average.
	manyFiles = 1000
	smallFile = 64 << 20

	gigabyte = 1 << 30
)

// Change is one way to get fewer files.
type Change struct {
	Do          string `json:"do"`
	FilesPerDay int64  `json:"files_per_day"`
}

// Changes lists, if a job makes many small files, the changes that would each alone save a third or more.
// columns are those in its templates, and sealable says whether its sink can wait for a bucket's seal.
func (j Job) Changes(columns []string, sealable bool) (changes []Change) {
	files := j.FilesPerDay()
	if files < manyFiles || j.BytesPerDay()/files >= smallFile {
		return nil
	}
	try := func(do string, change func(*Job)) {
		changed := j
		change(&changed)
		if fewer := changed.FilesPerDay(); fewer <= files*2/3 {
			changes = append(changes, Change{do, int64(fewer + 0.5)})
		}
	}
	if sealable {
		try("set sink.publish: sealed, and rows appear once their bucket is complete", func(j *Job) { j.Sealed = true })
	}
	try("set commit.every: 15m, and rows appear up to that late", func(j *Job) { j.Every = 15 * time.Minute })
	try("set commit.bytes: 1GB, which needs that much spool for each lane", func(j *Job) { j.CommitBytes = gigabyte })
	try("set sink.max_file_size: 1GB", func(j *Job) { j.MaxFileSize = gigabyte })
	if j.Bucket >= time.Hour {
		try("end the times in sink.path and sink.file at the day", func(j *Job) { j.Bucket = 24 * time.Hour })
	} else if j.Bucket > 0 {
		try("end the times in sink.path and sink.file at the hour", func(j *Job) { j.Bucket = time.Hour })
	}
	try("take {"+strings.Join(columns, "} and {")+"} out of sink.path and sink.file", func(j *Job) {
		j.Topics = slices.Clone(j.Topics)
		for i := range j.Topics {
			j.Topics[i].Values = nil
		}
	})
	return changes
}
