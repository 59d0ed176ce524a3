package estimate

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// usual is the default job, with a busy topic of small rows.
func usual() Job {
	return Job{
		Topics: []Topic{{Partitions: 8, Rows: 1000, Bytes: 100_000}},
		Lanes:  2, Every: time.Minute, CommitBytes: 256 << 20, Bucket: time.Hour, MaxFileSize: 1 << 30,
	}
}

func TestFilesPerDay(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Job)
		want   float64
	}{
		"two lanes":          {func(*Job) {}, 2 * (1440 + 24)},
		"one partition":      {func(j *Job) { j.Topics[0].Partitions = 1 }, 1440 + 24},
		"two topics":         {func(j *Job) { j.Topics = append(j.Topics, j.Topics[0]) }, 4 * (1440 + 24)},
		"no time":            {func(j *Job) { j.Bucket = 0 }, 2 * 1440},
		"commits by size":    {func(j *Job) { j.CommitBytes = 500_000 }, 2 * (8640 + 24)},
		"three values":       {func(j *Job) { j.Topics[0].Values = []Share{{3, 1. / 3}} }, 6 * (1440 + 24)},
		"ten records a day":  {func(j *Job) { j.Topics[0].Rows = 10 / day }, 10},
		"no records":         {func(j *Job) { j.Topics[0] = Topic{Partitions: 1} }, 0},
		"no topics":          {func(j *Job) { j.Topics = nil }, 0},
		"rows everywhere":    {func(j *Job) { j.Topics[0] = Topic{Partitions: 1, Rows: math.Inf(1)} }, 1440 + 24},
		"sealed":             {func(j *Job) { j.Sealed = true }, 24},
		"sealed, and split":  {func(j *Job) { j.Sealed, j.MaxFileSize = true, 100e6 }, 24 * 4},
		"sealed for a week":  {func(j *Job) { j.Sealed, j.Bucket, j.MaxFileSize = true, 7*24*time.Hour, 1e9 }, 61. / 7},
		"windows":            {func(j *Job) { j.Window = 5 * time.Minute }, 288},
		"windows of seconds": {func(j *Job) { j.Window = 5 * time.Second }, 1440},
	} {
		j := usual()
		c.change(&j)
		if got := j.FilesPerDay(); !(math.Abs(got-c.want) < 0.1) {
			t.Errorf("%s: %v files, want %v", name, got, c.want)
		}
	}
}

func TestASampleForetellsASimulatedDay(t *testing.T) {
	for _, variety := range []int{1, 20, 5000, 100_000} {
		r, j := rand.New(rand.NewPCG(1, 1)), usual()
		j.Every = 7 * time.Minute
		files, sample := map[[4]int]bool{}, map[int]int{}
		for i := range 2 * int(day) {
			second, value := r.IntN(int(day)), r.IntN(variety)
			files[[4]int{second / 420, second / 3600, r.IntN(j.Lanes), value}] = true
			if i < 5000 {
				sample[value]++
			}
		}
		j.Topics[0].Rows, j.Topics[0].Values = 2, Shares(slices.Collect(maps.Values(sample)))
		if got := j.FilesPerDay(); math.Abs(got/float64(len(files))-1) > 0.05 {
			t.Errorf("%d values: estimated %.0f files, and the day made %d", variety, got, len(files))
		}
	}
}

func TestChanges(t *testing.T) {
	j := usual()
	j.Topics[0].Values = []Share{{10, 0.1}}
	want := "[{set sink.publish: sealed, and rows appear once their bucket is complete 240} " +
		"{set commit.every: 15m, and rows appear up to that late 2400} {take {a} and {b} out of sink.path and sink.file 2928}]"
	if got := fmt.Sprint(j.Changes([]string{"a", "b"}, true)); got != want {
		t.Errorf("got %s", got)
	}
	if got := j.Changes([]string{"a", "b"}, false); len(got) != 2 {
		t.Errorf("without seals: %v", got)
	}
	if j.Topics[0].Bytes = 100e6; len(j.Changes(nil, true)) == 0 {
		t.Error("no advice for commits that are split ten ways")
	}
	if j.Topics[0].Values = nil; j.Changes(nil, true) != nil {
		t.Error("advice for files that are large already")
	}
}
