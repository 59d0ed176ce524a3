//go:build services

package deploy_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// child is a weir that a task has started.
type child struct {
	pid, task int
	split     string
}

var (
	splitFile   = regexp.MustCompile(`--splits=\S*split-(\d+)-`)
	splitCommit = regexp.MustCompile(`split (\d+): \S+ level=INFO msg=committed`)
)

// children finds this rig's, by its job file's name.
func (r *rig) children() (found []child) {
	r.Helper()
	table, err := exec.Command("ps", "-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "args=").Output()
	must(r.T, err)
	for line := range strings.Lines(string(table)) {
		if split := splitFile.FindStringSubmatch(line); split != nil && strings.Contains(line, r.topic) {
			c := child{split: split[1]}
			_, err := fmt.Sscan(line, &c.pid, &c.task)
			must(r.T, err)
			found = append(found, c)
		}
	}
	return found
}

func (r *rig) awaitNoChildren() {
	r.Helper()
	await(r.T, "each task's weir to end", func() bool { return len(r.children()) == 0 })
}

// awaitBusy returns the child of a split that has made a commit, and is not the given one.
func (r *rig) awaitBusy(job *process, logs func() string, except string) (busy child) {
	r.Helper()
	job.await("a commit by a task", func() bool {
		committed := map[string]bool{}
		for _, match := range splitCommit.FindAllStringSubmatch(logs(), -1) {
			committed[match[1]] = true
		}
		if delete(committed, except); len(committed) == 0 {
			return false
		}
		children := r.children()
		i := slices.IndexFunc(children, func(c child) bool { return committed[c.split] })
		if i >= 0 {
			busy = children[i]
		}
		return i >= 0
	})
	return busy
}

// awaitSecondRun waits until Weir has been started twice for a split.
func awaitSecondRun(job *process, logs func() string, split string) {
	job.t.Helper()
	started := regexp.MustCompile(`split ` + split + `: \S+ level=INFO msg=reading `)
	job.await("a second run of split "+split, func() bool { return len(started.FindAllString(logs(), 2)) == 2 })
}

// killOneTaskAndStallAnother does so in the middle of their splits. The stalled one goes on
// once a speculative copy of it is reading, so that the two race.
func (r *rig) killOneTaskAndStallAnother(job *process, logs func() string) (killed, stalled string) {
	r.Helper()
	straggler := r.awaitBusy(job, logs, "")
	must(r.T, syscall.Kill(straggler.pid, syscall.SIGSTOP))
	victim := r.awaitBusy(job, logs, straggler.split)
	must(r.T, syscall.Kill(victim.task, syscall.SIGKILL))
	for _, split := range []string{victim.split, straggler.split} {
		r.produce(50)
		awaitSecondRun(job, logs, split)
	}
	must(r.T, syscall.Kill(straggler.pid, syscall.SIGCONT))
	return victim.split, straggler.split
}

// followFlags ask for two splits that never end.
func (r *rig) followFlags() []string {
	return []string{r.job, "--weir", weirBinary(r.T), "--from", "earliest", "--splits=2", "--env", "HADOOP_CONF_DIR"}
}
