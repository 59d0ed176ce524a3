//go:build services

package e2e_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestRealFiftyJobs(t *testing.T) {
	runScenarios(t, onDiskWithPostgres, fiftyJobsOutliveADeadSinkAndABrokenFile)
}

func fiftyJobsOutliveADeadSinkAndABrokenFile(r *rig) {
	const jobs, records = 50, 200
	r.createTopic(2)
	r.produce(0, 0, records/2)
	lakes := map[string]string{"job": r.sink}
	write := func(name, sink string) {
		r.save(name+".yaml", fmt.Sprintf("source: {brokers: %s, topics: %s}\ntime: {field: t}\ncommit: {every: 2s}\nsink: {url: '%s'}", r.broker, r.topic, sink))
	}
	for i := 1; i < jobs; i++ {
		lakes[fmt.Sprint("job", i)] = r.TempDir()
		write(fmt.Sprint("job", i), lakes[fmt.Sprint("job", i)])
	}
	write("dead", "hdfs://"+r.deadAddress()+"/lake")
	r.save("broken.yaml", "source: [")
	s := r.serve()
	r.produce(1, records/2, records)
	for name, lake := range lakes {
		s.awaitJob(name, func(j servedJob) bool { return j.Totals.Landed == records })
		r.sink = lake
		r.awaitLanded(ids(0, records))
	}
	r.requireText(s.awaitJob("dead", func(j servedJob) bool { return strings.Contains(j.Reason, "hdfs://") }).State, "waiting")
	r.requireText(s.awaitState("broken", "failed").Reason, "broken.yaml")
	for name, j := range s.jobs() {
		equal(r, "restarts of "+name, j.Restarts, 0)
	}
	s.stop()
}
