package job

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// captures returns the first group of each match of expr in the job file's manual.
func captures(t *testing.T, expr string) (texts []string) {
	t.Helper()
	page, err := os.ReadFile("../../docs/job-file.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(expr).FindAllSubmatch(page, -1) {
		texts = append(texts, string(match[1]))
	}
	if len(texts) == 0 {
		t.Fatalf("nothing in the manual matches %s", expr)
	}
	return texts
}

func TestManualHasARowForEachKey(t *testing.T) {
	keys := jobKeys(&Job{}, "")
	maps.Copy(keys, columnKeys(&Column{}))
	rows := captures(t, "(?m)^\\| `([a-z][a-z0-9_.]*)` \\|")
	expect(t, slices.Sorted(slices.Values(rows)), slices.Sorted(maps.Keys(keys)))
}

func TestManualsExamplesAreJobs(t *testing.T) {
	for _, name := range []string{"BROKERS", "DB_PASSWORD", "HOME"} {
		t.Setenv(name, "x")
	}
	pages, _ := filepath.Glob("../../docs/*.md")
	examples := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
			if example := match[1]; strings.Contains(example, "source:") && strings.Contains(example, "sink:") {
				mustRead(t, example)
				examples++
			}
		}
	}
	expect(t, examples > 3, true)
}
