//go:build services

package deploy_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const (
	patience = 10 * time.Minute
	pollGap  = 200 * time.Millisecond
)

var buildDir string

func TestMain(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "weir-deploy"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

// built makes a file once, with a command that is given its path last.
func built(name string, command func(path string) *exec.Cmd) func(*testing.T) string {
	build := sync.OnceValues(func() ([]byte, error) { return command(filepath.Join(buildDir, name)).CombinedOutput() })
	return func(t *testing.T) string {
		t.Helper()
		if printed, err := build(); err != nil {
			t.Fatalf("building %s: %v\n%s", name, err, printed)
		}
		return filepath.Join(buildDir, name)
	}
}

var weirBinary = built("weir", func(path string) *exec.Cmd { return exec.Command("go", "build", "-o", path, "../../cmd/weir") })

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%s", part, tail(text))
		}
	}
}

func tail(text string) string { return text[max(0, len(text)-6000):] }

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(pollGap) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// readAll joins the files under root whose names match a pattern. They may come and go meanwhile.
func readAll(root string, patterns ...string) string {
	var all bytes.Buffer
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		for _, pattern := range patterns {
			if matches, _ := filepath.Match(pattern, filepath.Base(path)); matches {
				text, _ := os.ReadFile(path)
				all.Write(text)
			}
		}
		return nil
	})
	return all.String()
}

type process struct {
	t     *testing.T
	cmd   *exec.Cmd
	log   string
	ended chan struct{}
}

// start runs a program in a folder, with more variables. It and its children are killed when the test ends.
func start(t *testing.T, dir string, variables []string, line ...string) *process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	p := &process{t, exec.Command(line[0], line[1:]...), log.Name(), make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = dir, append(os.Environ(), variables...), log, log
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, p.cmd.Start())
	go func() {
		defer close(p.ended)
		_ = p.cmd.Wait() // the exit status says it all
	}()
	t.Cleanup(func() {
		if p.running() {
			signal(t, -p.cmd.Process.Pid, syscall.SIGKILL)
		}
		if <-p.ended; t.Failed() {
			t.Logf("%s\n%s", p.cmd, tail(p.output()))
		}
	})
	return p
}

func (p *process) output() string { return read(p.t, p.log) }

func (p *process) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// exits waits for the process, which must end with a status, and returns all that it printed.
func (p *process) exits(status int) string {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.t.Fatalf("%s does not end", p.cmd.Path)
	}
	if got := p.cmd.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("%s exited with status %d, not %d", p.cmd.Path, got, status)
	}
	return p.output()
}

// await waits for something that must come about while the process runs.
func (p *process) await(what string, holds func() bool) {
	p.t.Helper()
	await(p.t, what, func() bool {
		running := p.running()
		if holds() {
			return true
		}
		if !running {
			p.t.Fatalf("%s ended before %s", p.cmd.Path, what)
		}
		return false
	})
}

func (p *process) awaitLog(text string) *process {
	p.t.Helper()
	p.await(fmt.Sprintf("%q", text), func() bool { return strings.Contains(p.output(), text) })
	return p
}

// signal lets a process have ended already.
func signal(t *testing.T, pid int, s syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(pid, s); !errors.Is(err, syscall.ESRCH) {
		must(t, err)
	}
}
