package main

import (
	"fmt"
	"slices"
)

const (
	headline = "events"  // the workload that every contender runs
	subject  = "weir"    // the contender that the others are compared with
	live     = "latency" // the workload that has no sizes
)

// task is a workload: what a topic holds, where it lands, and what must be found there.
type task struct {
	name       string
	form       string // as load names it
	partitions int
	store      store
	want       expectation
}

var tasks = []task{
	{headline, "events", 4, localDisk, flatParquet},
	{"jsonl", "events", 4, localDisk, flatLines},
	{"nested", "nested", 4, localDisk, nestedParquet},
	{"avro", "avro", 4, localDisk, flatParquet},
	{"aggregate", "events", 4, localDisk, windowsParquet},
	{"one-partition", "events", 1, localDisk, flatParquet},
	{"hdfs", "events", 4, hadoopCluster, flatParquet},
	{"s3", "events", 4, objectStore, flatParquet},
	{"iceberg", "events", 4, localDisk, flatParquet},
	{"1000-partitions", "events", 1000, localDisk, flatParquet}, // last, since its topics burden the broker
}

// topic is the same for all the workloads that read the same records.
func (t task) topic(records size) string {
	return fmt.Sprintf("bench-%s-%d-%d", t.form, t.partitions, records)
}

// contender is a folder of contenders/.
type contender struct {
	name         string
	headlineOnly bool
	peer         bool // it is another product, and so has ratios and fewer repeats
	discards     bool // it writes nothing, and checks its own count
	waits        bool // its wall time includes waits for a timer
}

var contenders = []contender{
	{name: subject},
	{name: "floor", headlineOnly: true, discards: true},
	{name: "flink", peer: true},
	{name: "spark", peer: true, headlineOnly: true},
	{name: "connect", peer: true, headlineOnly: true, waits: true},
}

func (c contender) runs(t task) bool { return !c.headlineOnly || t.name == headline }

func taskNames() (names []string) {
	for _, t := range tasks {
		names = append(names, t.name)
	}
	return append(names, live)
}

func contenderNames() (names []string) {
	for _, c := range contenders {
		names = append(names, c.name)
	}
	return names
}

// trial is one contender on one workload at one size.
type trial struct {
	task      task
	contender contender
	records   size
}

func (t trial) key() key { return key{t.task.name, t.contender.name, t.records} }

// schedule returns every run in order. Repeats alternate, so that the machine's drift falls on all alike.
func (o options) schedule() (runs []trial) {
	for _, t := range o.tasks() {
		for repeat := range max(o.repeats, o.peerRepeats) {
			for _, c := range o.entrants(t) {
				if repeat < o.repeatsOf(c) {
					sizes := o.sizesOf(t.name)
					runs = append(runs, trial{t, c, sizes.small}, trial{t, c, sizes.large})
				}
			}
		}
	}
	return runs
}

func (o options) tasks() []task {
	return slices.DeleteFunc(slices.Clone(tasks), func(t task) bool { return !o.workloads.has(t.name) })
}

func (o options) entrants(t task) []contender {
	return slices.DeleteFunc(slices.Clone(contenders), func(c contender) bool { return !o.contenders.has(c.name) || !c.runs(t) })
}
