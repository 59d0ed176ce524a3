//go:build services

package console_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/weir/weir/test/kafkatest"
	"github.com/weir/weir/test/realsvc"
)

// TestRealConsole has Chromium use the console of a job that reads real Kafka. The steps are in visit.py.
// To keep its screenshots, name a folder in WEIR_TEST_SCREENSHOTS.
func TestRealConsole(t *testing.T) {
	const partitions = 14 // more than a page of them
	dir := t.TempDir()
	weir := filepath.Join(dir, "weir")
	run(t, "go", "build", "-o", weir, "../../cmd/weir")
	topic := kafkatest.Connect(t, []string{realsvc.Kafka(t)}).Topic(partitions)
	screenshots := os.Getenv("WEIR_TEST_SCREENSHOTS")
	if screenshots == "" {
		screenshots = dir
	}
	run(t, realsvc.Playwright(t), "visit.py", weir, realsvc.Kafka(t), topic, dir, screenshots)
}

func run(t *testing.T, program string, arguments ...string) {
	t.Helper()
	printed, err := exec.Command(program, arguments...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, printed)
	}
	t.Logf("%s", printed)
}
