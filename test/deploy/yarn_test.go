//go:build services

package deploy_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/weir/weir/test/realsvc"
)

var submitted = regexp.MustCompile(`Running job: job_(\w+)`)

// onYARN returns once the job has an id, with a way to read its containers' files.
func (r *rig) onYARN(flags []string) (job *process, id string, files func(patterns ...string) string) {
	r.Helper()
	folder, classPath := realsvc.YARN(r)
	job = r.hadoopJar(classPath, flags...).awaitLog("Running job: ")
	id = submitted.FindStringSubmatch(job.output())[1]
	return job, id, func(patterns ...string) string {
		local, _ := filepath.Glob(filepath.Join(folder, "local/usercache/*/appcache/application_"+id))
		return readAll(filepath.Join(folder, "logs/application_"+id), patterns...) + readAll(strings.Join(local, ""), patterns...)
	}
}

func yarnBackfillsWithAKilledTaskAndSpeculation(t *testing.T) {
	r := newRig(t, realsvc.MySQL(t))
	var files func(...string) string
	var id, killed, stalled string
	printed := r.besideALiveRun(func() (job *process) {
		job, id, files = r.onYARN(r.backfillFlags())
		return job
	}, func(job *process) {
		killed, stalled = r.killOneTaskAndStallAnother(job, func() string { return files("stderr") })
	})
	requireText(t, printed, "completed successfully", "\tlanded=", "\nRead 0 records")
	requireText(t, files("syslog"), "attempt_"+id+"_m_00000"+killed+"_1", "exit code 137",
		"we are speculating task_"+id+"_m_00000"+stalled)
	if !regexp.MustCompile(`Progress of TaskAttempt \S+ is : 0\.[1-9]`).MatchString(files("syslog")) {
		t.Fatal("no task reported a part of its split as done")
	}
	shown := files("job.xml", "launch_container.sh", "syslog", "stdout", "stderr")
	requireText(t, shown, "weir.arguments", "export CLASSPATH")
	r.requireNoSecret(printed + shown)
}

func yarnFollowsUntilTheJobIsKilled(t *testing.T) {
	r := newRig(t, realsvc.Postgres(t))
	job, id, files := r.onYARN(r.followFlags())
	logs := func() string { return files("stderr") }
	stopped := r.awaitBusy(job, logs, "")
	must(t, syscall.Kill(stopped.pid, syscall.SIGTERM))
	awaitSecondRun(job, logs, stopped.split)
	r.awaitCaughtUp(job)
	_, classPath := realsvc.YARN(t)
	r.hadoop(classPath, "org.apache.hadoop.mapred.JobClient", "-kill", "job_"+id).exits(0)
	requireText(t, job.exits(1), "weir exited with status 0", "the job failed or was killed")
	r.awaitNoChildren()
	r.requireEachOnce()
}
