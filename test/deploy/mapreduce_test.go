//go:build services

package deploy_test

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/weir/weir/test/effort"
	"github.com/weir/weir/test/realsvc"
)

var jar = built("weir-mapreduce.jar", func(path string) *exec.Cmd {
	build := exec.Command("../../deploy/mapreduce/build", path)
	build.Env = append(os.Environ(), "CLASSPATH="+os.Getenv("WEIR_TEST_HADOOP_JARS")+"/*")
	return build
})

func (r *rig) hadoop(classPath string, args ...string) *process {
	r.Helper()
	return r.start(append([]string{"java", "-cp", classPath, "-Djava.io.tmpdir=" + r.TempDir()}, args...)...)
}

// hadoopJar is what the command "hadoop jar" runs.
func (r *rig) hadoopJar(classPath string, args ...string) *process {
	r.Helper()
	return r.hadoop(classPath, append([]string{"org.apache.hadoop.util.RunJar", jar(r.T), "-files", r.properties()}, args...)...)
}

func (r *rig) inLocalRunner(flags []string) *process {
	r.Helper()
	settings := []string{"-fs", "file:///", "-Dmapreduce.local.map.tasks.maximum=4", "-Dmapreduce.cluster.local.dir=" + r.TempDir(),
		"-Dmapreduce.jobtracker.staging.root.dir=" + r.TempDir(), "-Dmapreduce.client.progressmonitor.pollinterval=200"}
	return r.hadoopJar(realsvc.HadoopClassPath(r), append(settings, flags...)...)
}

func TestRealMapReduce(t *testing.T) {
	t.Parallel()
	t.Run("backfill", mapReduceBackfillsBesideALiveRun)
	if effort.Long() {
		t.Run("follow", mapReduceFollowsUntilItIsKilled)
		t.Run("fail", mapReduceSaysWhyItFails)
		t.Run("YARN backfill", yarnBackfillsWithAKilledTaskAndSpeculation)
		t.Run("YARN follow", yarnFollowsUntilTheJobIsKilled)
	}
}

func mapReduceBackfillsBesideALiveRun(t *testing.T) {
	r := newRig(t, realsvc.MySQL(t))
	printed := r.besideALiveRun(func() *process { return r.inLocalRunner(append(r.backfillFlags(), "--splits", "3")) }, func(*process) {})
	requireText(t, printed, "number of splits:3", "\tread=4000\n", "\tlanded=3880\n", "\trejected=40\n", "\tdropped=80\n", "\nRead 0 records")
	r.requireNoSecret(printed)
}

func mapReduceFollowsUntilItIsKilled(t *testing.T) {
	r := newRig(t, realsvc.MySQL(t))
	job := r.inLocalRunner(r.followFlags())
	r.awaitBusy(job, job.output, "")
	r.awaitCaughtUp(job)
	must(t, syscall.Kill(job.cmd.Process.Pid, syscall.SIGKILL))
	r.awaitNoChildren()
	r.requireEachOnce()
}

func mapReduceSaysWhyItFails(t *testing.T) {
	r := newRig(t, realsvc.MySQL(t))
	printed := r.inLocalRunner(append(r.backfillFlags(), "--memory", "1MB")).exits(1)
	requireText(t, printed, "weir exited with status 2\nweir: --memory is 1.0 MB", "run it again to land the rest")
	requireText(t, r.inLocalRunner(append(r.backfillFlags(), "--splits", "0")).exits(2), "--splits must be from 1")
	printed = r.inLocalRunner(append(r.backfillFlags(), "--env", "KEY="+secret)).exits(2)
	requireText(t, printed, "--env takes a name alone")
	r.requireNoSecret(printed)
	spaced := r.job + " copy"
	must(t, os.Rename(r.job, spaced))
	requireText(t, r.inLocalRunner([]string{spaced}).exits(2), "Hadoop cannot send a file named")
}
