//go:build services

package deploy_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/weir/weir/test/effort"
	"github.com/weir/weir/test/realsvc"
)

func sparkHome(t *testing.T) string {
	homes, _ := filepath.Glob(filepath.Join(realsvc.Python(t), "../../lib/python3*/site-packages/pyspark"))
	if len(homes) == 0 {
		t.Fatal("the tests' Python has no pyspark")
	}
	return homes[0]
}

func sparkVariables(t *testing.T) []string {
	return []string{"SPARK_HOME=" + sparkHome(t), "PYSPARK_PYTHON=" + realsvc.Python(t), "SPARK_SCALA_VERSION=2.13", "SPARK_LOCAL_DIRS=" + t.TempDir()}
}

// startSpark starts a standalone cluster, and returns its URL. Spark speculates only
// on another host, and never in local mode, so the two workers go by different names.
func startSpark(t *testing.T, workDir string) string {
	daemon := func(class string, args ...string) *process {
		java := []string{"java", "-Xmx256m", "-cp", sparkHome(t) + "/jars/*", "-Dspark.master.rest.enabled=false", "org.apache.spark.deploy." + class}
		return start(t, workDir, sparkVariables(t), slices.Concat(java, []string{"--port", "0", "--webui-port", "0"}, args)...)
	}
	master := daemon("master.Master", "--host", "127.0.0.1").awaitLog("I have been elected leader")
	url := regexp.MustCompile(`spark://127\.0\.0\.1:\d+`).FindString(master.output())
	for _, host := range []string{"127.0.0.1", "localhost"} {
		daemon("worker.Worker", "--host", host, "--cores", "2", "--memory", "1g", "--work-dir", filepath.Join(workDir, host), url)
	}
	return url
}

func (r *rig) sparkSubmit(master string, flags []string, settings ...string) *process {
	r.Helper()
	script, err := filepath.Abs("../../deploy/spark/weir_spark.py")
	must(r.T, err)
	line := []string{sparkHome(r.T) + "/bin/spark-submit", "--master", master, "--files", r.properties()}
	for _, setting := range append(settings, "ui.enabled=false", "driver.host=127.0.0.1") {
		line = append(line, "--conf", "spark."+setting)
	}
	return start(r.T, r.dir, append(sparkVariables(r.T), r.variables...), slices.Concat(line, []string{script}, flags)...)
}

// attempts describes, from Spark's event log, each attempt at a split that has ended.
func attempts(t *testing.T, events string) string {
	var ends strings.Builder
	for line := range strings.Lines(events) {
		var event struct {
			Event string
			End   struct{ Reason string } `json:"Task End Reason"`
			Task  struct {
				Index       int
				Speculative bool
			} `json:"Task Info"`
		}
		must(t, json.Unmarshal([]byte(line), &event))
		switch {
		case event.Event == "SparkListenerTaskStart" && event.Task.Speculative:
			fmt.Fprintf(&ends, "%d: speculative copy\n", event.Task.Index)
		case event.Event == "SparkListenerTaskEnd":
			fmt.Fprintf(&ends, "%d: %s\n", event.Task.Index, event.End.Reason)
		}
	}
	return ends.String()
}

func TestRealSpark(t *testing.T) {
	t.Parallel()
	t.Run("backfill", sparkBackfillsWithAKilledTaskAndSpeculation)
	if effort.Long() {
		t.Run("follow", sparkFollowsUntilItIsKilled)
		t.Run("fail", sparkCountsAndSaysWhyItFails)
	}
}

func sparkBackfillsWithAKilledTaskAndSpeculation(t *testing.T) {
	workDir, eventDir := t.TempDir(), t.TempDir()
	r, master := newRig(t, realsvc.Postgres(t)), startSpark(t, workDir)
	var killed, stalled string
	printed := r.besideALiveRun(func() *process {
		return r.sparkSubmit(master, r.backfillFlags(), "speculation=true", "speculation.quantile=0.5", "speculation.multiplier=1",
			"cores.max=4", "scheduler.minRegisteredResourcesRatio=1", "scheduler.maxRegisteredResourcesWaitingTime=5m",
			"eventLog.enabled=true", "eventLog.compress=false", "eventLog.dir=file://"+eventDir)
	}, func(job *process) {
		killed, stalled = r.killOneTaskAndStallAnother(job, func() string { return readAll(workDir, "stderr") })
	})
	events, logs := readAll(eventDir, "events_*"), readAll(workDir, "stdout", "stderr")
	requireText(t, attempts(t, events), killed+": ExceptionFailure", killed+": Success", stalled+": speculative copy", stalled+": Success")
	requireText(t, printed, "\nTasks: read=", "\nRead 0 records")
	requireText(t, logs, "%, read=")
	r.requireNoSecret(printed + events + logs)
}

func sparkCountsAndSaysWhyItFails(t *testing.T) {
	r := newRig(t, realsvc.Postgres(t))
	submit := func(more ...string) *process { return r.sparkSubmit("local[4]", append(r.backfillFlags(), more...)) }
	requireText(t, submit("--splits", "0").exits(2), "--splits must be from 1")
	requireText(t, submit("--memory", "1MB").exits(1), "weir exited with status 2\nweir: --memory is 1.0 MB", "run it again to land the rest")
	requireText(t, submit().exits(0), "Tasks: read=4000 landed=3880 rejected=40 dropped=80\n")
	r.requireEachOnce()
}

func sparkFollowsUntilItIsKilled(t *testing.T) {
	r := newRig(t, realsvc.Postgres(t))
	job := r.sparkSubmit("local[2,2]", r.followFlags())
	stopped := r.awaitBusy(job, job.output, "")
	must(t, syscall.Kill(stopped.pid, syscall.SIGTERM))
	awaitSecondRun(job, job.output, stopped.split)
	r.awaitCaughtUp(job)
	must(t, syscall.Kill(job.cmd.Process.Pid, syscall.SIGTERM))
	r.awaitNoChildren()
	r.requireEachOnce()
}
