// Package estimate reckons how many files a job makes in a day. It takes records
// to come at random at a steady rate, in order of their event times.
package estimate

import (
	"math"
	"time"
)

const day = float64(24 * time.Hour / time.Second)

// Topic is the traffic of one topic.
type Topic struct {
	Partitions int
	Rows       float64 // a second; infinite for at least one wherever there is room
	Bytes      float64 // of output, a second
	Values     []Share // of the templates' columns; none if they use none
}

// Share is a number of values, and the part of a topic's rows that each has.
type Share struct{ Values, Part float64 }

// Job is what decides when a file ends.
type Job struct {
	Topics      []Topic
	Lanes       int
	Every       time.Duration // between a lane's commits, at most
	CommitBytes int64
	Bucket      time.Duration // its length; 0 if the templates have no time
	Window      time.Duration // of an aggregate, whose files wait for it to close; or 0

	Sealed      bool
	MaxFileSize int64
}

// FilesPerDay counts the data files that readers will find.
func (j Job) FilesPerDay() (files float64) {
	partitions, bytes := 0, 0.0
	for _, t := range j.Topics {
		partitions, bytes = partitions+t.Partitions, bytes+t.Bytes
	}
	lanes := min(j.Lanes, partitions)
	commits := max(perDay(j.Every), day*bytes/float64(lanes)/float64(j.CommitBytes))
	// A lane's day is cut at each commit, and again wherever a bucket ends.
	cuts := commits + perDay(j.Bucket)
	if j.Window > 0 {
		lanes, cuts = 1, max(min(commits, perDay(j.Window)), min(perDay(j.Bucket), perDay(j.Window)))
	}
	for _, t := range j.Topics {
		values := t.Values
		if len(values) == 0 {
			values = []Share{{1, 1}}
		}
		for _, v := range values {
			rows := day * t.Rows * v.Part
			each := occupied(cuts*float64(min(lanes, t.Partitions)), rows)
			if buckets := occupied(perDay(j.Bucket), rows); j.Sealed && buckets > 0 {
				each = min(each, buckets*max(1, math.Ceil(day*t.Bytes*v.Part/buckets/float64(j.MaxFileSize))))
			}
			files += v.Values * each
		}
	}
	return files
}

// BytesPerDay is the size of all those files.
func (j Job) BytesPerDay() (bytes float64) {
	for _, t := range j.Topics {
		bytes += day * t.Bytes
	}
	return bytes
}

func perDay(length time.Duration) float64 {
	if length == 0 {
		return 0
	}
	return day / length.Seconds()
}

// occupied is how many of some places get a row, if each row takes one at random.
func occupied(places, rows float64) float64 {
	if places == 0 {
		return 0
	}
	return places * -math.Expm1(-rows/places)
}

// Shares describes a topic's values, given how often a sample had each. Those seen
// once stand for others that it missed too, whose number is Chao's estimate.
func Shares(counts []int) (shares []Share) {
	var all, once, twice float64
	for _, n := range counts {
		all += float64(n)
	}
	for _, n := range counts {
		if n == 1 {
			once++
			continue
		}
		if n == 2 {
			twice++
		}
		shares = append(shares, Share{1, float64(n) / all})
	}
	if once > 0 {
		values := once + once*(once-1)/(2*(twice+1))
		shares = append(shares, Share{values, once / all / values})
	}
	return shares
}

// Together returns topics whose rows share their files. They are taken to share their values too.
func Together(topics []Topic) (all Topic) {
	for _, t := range topics {
		all.Partitions, all.Rows, all.Bytes = all.Partitions+t.Partitions, all.Rows+t.Rows, all.Bytes+t.Bytes
		if len(t.Values) > len(all.Values) {
			all.Values = t.Values
		}
	}
	return all
}
