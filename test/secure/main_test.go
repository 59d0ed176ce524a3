//go:build services

// Package secure_test tries Weir on a real HDFS that has Kerberos and two namenodes, and on real databases over TLS.
package secure_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var binaryDir string

func TestMain(m *testing.M) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "weir-secure"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryDir)
	m.Run()
}

var build = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", binaryDir, "../../cmd/weir").CombinedOutput()
})

func binary(t *testing.T) string {
	t.Helper()
	if output, err := build(); err != nil {
		t.Fatalf("building weir: %v: %s", err, output)
	}
	return filepath.Join(binaryDir, "weir")
}

// weir runs a command, which must end with that status and say that text.
func weir(t *testing.T, status int, text string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), binary(t), args...)
	if output, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status || !strings.Contains(string(output), text) {
		t.Fatalf("weir %s: %v, want status %d and %q in:\n%s", args, err, status, text, output)
	}
}

func save(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
