package e2e_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const repository = "../.."

var binaryDir string

func TestMain(m *testing.M) {
	// Many tests mostly wait. The command line, which is parsed later, still has the last word.
	err := flag.Set("test.parallel", fmt.Sprint(max(runtime.GOMAXPROCS(0), 5)))
	if err != nil {
		panic(err)
	}
	if binaryDir, err = os.MkdirTemp("", "weir-e2e"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryDir)
	m.Run()
}

func racing() bool {
	build, _ := debug.ReadBuildInfo()
	return slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// binary builds weir, with the race detector if these tests have it. It links sooner without a debugger's tables.
var binary = sync.OnceValues(func() (string, error) {
	// Go's test cache notices the files that a test opens, and not those that a child compiles.
	for _, dir := range []string{"cmd", "internal/demo"} {
		if err := filepath.Walk(filepath.Join(repository, dir), func(_ string, _ fs.FileInfo, err error) error { return err }); err != nil {
			return "", err
		}
	}
	path := filepath.Join(binaryDir, "weir")
	output, err := exec.Command("go", "build", "-ldflags=-s", fmt.Sprint("-race=", racing()), "-o", path, repository+"/cmd/weir").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return path, nil
})

// output can be read while a process writes it.
type output struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.String()
}

type process struct {
	r              *rig
	cmd            *exec.Cmd
	stdout, stderr output
	ended          chan struct{}
}

// start runs weir in the rig's folder. The word JOB stands for the rig's job file.
func (r *rig) start(args ...string) *process { return r.startUnder(nil, args...) }

// startUnder puts another command, which must exec its arguments, in front.
func (r *rig) startUnder(wrapper []string, args ...string) *process {
	r.Helper()
	path, err := binary()
	r.must(err)
	line := slices.Concat(wrapper, []string{path}, args)
	if i := slices.Index(line, "JOB"); i >= 0 {
		line[i] = r.jobFile()
	}
	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Minute)
	p := &process{r: r, cmd: exec.CommandContext(ctx, line[0], line[1:]...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = r.dir, &p.stdout, &p.stderr
	p.cmd.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true", "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	r.must(p.cmd.Start())
	go func() {
		defer close(p.ended)
		defer cancel()
		_ = p.cmd.Wait() // the exit status says it all
	}()
	r.Cleanup(func() {
		if <-p.ended; r.Failed() {
			r.Logf("weir %s\n%s%s", strings.Join(args, " "), &p.stdout, &p.stderr)
		}
	})
	return p
}

func (p *process) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

func (p *process) wait() { <-p.ended }

// exits waits for the process, which must end with the given status.
func (p *process) exits(status int) *process {
	p.r.Helper()
	p.wait()
	equal(p.r, "exit status", p.cmd.ProcessState.ExitCode(), status)
	return p
}

func (p *process) signal(signal syscall.Signal) *process {
	p.r.Helper()
	if err := p.cmd.Process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		p.r.must(err)
	}
	return p
}

// kill fails the test if the process had already ended by itself.
func (p *process) kill() {
	p.r.Helper()
	p.signal(syscall.SIGKILL).exits(-1)
}

func (p *process) stop() {
	p.r.Helper()
	p.signal(syscall.SIGTERM).exits(0)
}

func (p *process) awaitLog(text string) *process {
	p.r.Helper()
	p.r.await(text, func() bool { return strings.Contains(p.stderr.String(), text) || !p.running() })
	return p.says(text)
}

func (p *process) says(parts ...string) *process {
	p.r.Helper()
	p.r.requireText(p.stdout.String()+p.stderr.String(), parts...)
	return p
}

// weir runs a command to its end.
func (r *rig) weir(status int, args ...string) *process {
	r.Helper()
	return r.start(args...).exits(status)
}

// follow starts a continuous run, and waits until it has its cursors.
func (r *rig) follow() *process {
	r.Helper()
	return r.start("run", "JOB").awaitLog("msg=reading")
}

func reportOf[T any](p *process) (report T) {
	p.r.Helper()
	p.r.must(json.Unmarshal([]byte(p.stdout.String()), &report))
	return report
}

type counts struct{ Read, Landed, Rejected, Dropped int }

// run lands a range, by default up to latest.
func (r *rig) run(args ...string) counts {
	r.Helper()
	return reportOf[counts](r.weir(0, append([]string{"run", "JOB", "--json", "--to", "latest"}, args...)...))
}

type span struct {
	Kind        string
	First, Next int
}

type auditReport struct {
	counts
	Holds      bool
	Exceptions []span
}

// requireAudit checks that the audit holds, for what is visible and with just these exceptions.
func (r *rig) requireAudit(exceptions ...span) {
	r.Helper()
	report := reportOf[auditReport](r.weir(0, "audit", "JOB", "--json"))
	equal(r, "holds", report.Holds, true)
	equal(r, "audited as landed", report.Landed, len(r.landed()))
	equal(r, "audited as rejected", report.Rejected, len(r.rejects()))
	equal(r, "audited as read", report.Read, report.Landed+report.Rejected+report.Dropped)
	equal(r, "exceptions", fmt.Sprint(report.Exceptions), fmt.Sprint(exceptions))
}

type partitionStatus struct{ Partition, Next, End, Lag int }

func (r *rig) requireStatus(want ...partitionStatus) {
	r.Helper()
	report := reportOf[struct{ Partitions []partitionStatus }](r.weir(0, "status", "JOB", "--json"))
	equal(r, "status", fmt.Sprint(report.Partitions), fmt.Sprint(want))
}
