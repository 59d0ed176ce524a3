//go:build services

package deploy_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/test/realsvc"
)

const (
	deploymentFile = "../../deploy/kubernetes/deployment.yaml"
	backfillFile   = "../../deploy/kubernetes/backfill.yaml"
	unitFile       = "../../deploy/systemd/weir@.service"
)

// find returns what a pattern's group holds in each of its matches, of which there must be one.
func find(t *testing.T, text, pattern string) (found []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	if found == nil {
		t.Fatalf("%s is not in:\n%s", pattern, text)
	}
	return found
}

func TestRealLimitsFitTheFlags(t *testing.T) {
	for _, file := range []string{deploymentFile, backfillFile, unitFile} {
		text := read(t, file)
		size := func(pattern string) int64 {
			bytes, err := job.ParseSize(find(t, text, pattern)[0])
			must(t, err)
			return bytes
		}
		seconds := func(pattern string) time.Duration {
			d, err := time.ParseDuration(find(t, text, pattern)[0] + "s")
			must(t, err)
			return d
		}
		if budget, limit := size(`--memory=(\w+)`), size(`(?:limits: .*memory: |MemoryMax=)(\w+)`); limit != budget*5/4 {
			t.Errorf("%s: the limit of %d bytes is not a quarter above %d", file, limit, budget)
		}
		if drain, grace := seconds(`--drain-timeout=(\d+)s`), seconds(`(?:GracePeriodSeconds: |TimeoutStopSec=)(\d+)`); grace <= drain {
			t.Errorf("%s: a stop may take %s, and is given %s", file, drain, grace)
		}
	}
}

// startAsIn runs the command of a manifest or the unit, with this machine's paths and loopback.
func (r *rig) startAsIn(file string, index int) *process {
	r.Helper()
	here := strings.NewReplacer("/job/orders.yaml", r.job, "/etc/weir/%i.yaml", r.job, "=/tmp", "="+r.dir, "%C/weir/%i", r.dir,
		"=/splits/", "=splits/", "$(JOB_COMPLETION_INDEX)", fmt.Sprint(index), "0.0.0.0:8080", "127.0.0.1:0")
	command := find(r.T, read(r.T, file), `(?s)(?:args:|ExecStart=\S+)(.*?)(?:envFrom|\n\w)`)[0]
	line := []string{weirBinary(r.T)}
	for word := range strings.FieldsSeq(command) {
		if word != "-" {
			line = append(line, here.Replace(word))
		}
	}
	return r.start(line...)
}

func TestRealCommandsOfTheManifestsAndTheUnitLand(t *testing.T) {
	t.Parallel()
	r := newRig(t, realsvc.Postgres(t))
	unit, pod := r.startAsIn(unitFile, 0).awaitLog("reading"), r.startAsIn(deploymentFile, 0).awaitLog("reading")
	for _, path := range find(t, read(t, deploymentFile)+read(t, backfillFile), `httpGet: {path: (/\w+)`) {
		pod.await("a good answer at "+path, func() bool {
			reply, err := http.Get("http://" + find(t, pod.output(), `listening.*(127\.0\.0\.1:\d+)`)[0] + path)
			must(t, err)
			defer reply.Body.Close()
			return reply.StatusCode == http.StatusOK
		})
	}

	must(t, os.Mkdir(filepath.Join(r.dir, "splits"), 0o700))
	planned := r.weir("plan", "--from", "0", "--to", fmt.Sprint(backlog), "--splits", find(t, read(t, backfillFile), `completions: (\d+)`)[0]).exits(0)
	var pods []*process
	for index, split := range find(t, planned, `(?m)^({.*)`) {
		must(t, os.WriteFile(filepath.Join(r.dir, "splits", fmt.Sprint(index)), []byte(split), 0o600))
		pods = append(pods, r.startAsIn(backfillFile, index))
	}
	for _, p := range pods {
		p.exits(0)
	}
	r.awaitCaughtUp(pod)
	for _, p := range []*process{unit, pod} {
		signal(t, p.cmd.Process.Pid, syscall.SIGTERM)
		p.exits(0)
	}
	r.requireEachOnce()
}
