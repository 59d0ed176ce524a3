package sim_test

import (
	"encoding/json"
	"fmt"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/test/effort"
)

const (
	withoutVariable = "WEIR_SIM_WITHOUT" // names the guard that is out
	mutantVariable  = "WEIR_SIM_MUTANT"  // says that this build has the edits
	seedsForAGuard  = 2000
)

// TestEachGuardIsNeeded builds Weir with a switch on every guard, and runs itself in that build.
// The quick run only checks that the edits still fit the source.
func TestEachGuardIsNeeded(t *testing.T) {
	if os.Getenv(mutantVariable) != "" {
		for _, g := range guards {
			t.Run(g.name, g.hunt)
		}
		return
	}
	if overlay := writeOverlay(t); effort.Long() {
		mutant := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-vet=off", "-count=1", "-timeout=0", "-v", "-run", t.Name()+"/"+*someGuards)
		mutant.Env, mutant.Stdout, mutant.Stderr = append(os.Environ(), mutantVariable+"=1"), t.Output(), t.Output()
		if err := mutant.Run(); err != nil {
			t.Error(err)
		}
	}
}

// hunt looks for a seed that fails as it should without the guard, and passes with it.
func (g guard) hunt(t *testing.T) {
	tried := 0
	for seed := uint64(1); seed <= seedsForAGuard; seed++ {
		if g.needs != nil && !g.needs(newStory(rand.New(rand.NewPCG(seed, 1)))) {
			continue
		}
		tried++
		t.Setenv(withoutVariable, g.name)
		if w := simulate(t, seed); slices.Contains(g.breaks, w.broken) {
			t.Logf("seed %d, after %d tried: %v", seed, tried, w.violation)
			t.Setenv(withoutVariable, "")
			if w := simulate(t, seed); w.violation != nil {
				t.Errorf("the seed fails with the guard in, too: %v", w.violation)
			}
			return
		} else if w.violation != nil {
			t.Logf("seed %d fails in another way: %v", seed, w.violation)
		}
	}
	t.Errorf("none of %d seeds misses the guard", tried)
}

// writeOverlay returns a file for go's -overlay flag.
func writeOverlay(t *testing.T) string {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	sources := map[string]string{}
	for _, g := range guards {
		for _, e := range g.edits {
			path, err := filepath.Abs("../../internal/" + e.file)
			must(err)
			if sources[path] == "" {
				text, err := os.ReadFile(path)
				must(err)
				sources[path] = string(text)
			}
			if n := strings.Count(sources[path], e.old); n != 1 {
				t.Fatalf("%s has %q %d times, so the guard %q cannot be taken out", e.file, e.old, n, g.name)
			}
			sources[path] = strings.Replace(sources[path], e.old, strings.ReplaceAll(e.new, "OFF", fmt.Sprintf("guardIsOut(%q)", g.name)), 1)
			file, err := parser.ParseFile(token.NewFileSet(), path, sources[path], 0)
			must(err)
			sources[filepath.Join(filepath.Dir(path), "without.go")] = fmt.Sprintf(
				"package %s\nimport \"os\"\nfunc guardIsOut(guard string) bool { return os.Getenv(%q) == guard }", file.Name, withoutVariable)
		}
	}
	dir, replace := t.TempDir(), map[string]string{}
	for path, text := range sources {
		replace[path] = filepath.Join(dir, fmt.Sprint(len(replace), ".go"))
		must(os.WriteFile(replace[path], []byte(text), 0o600))
	}
	text, err := json.Marshal(struct{ Replace map[string]string }{replace})
	must(err)
	overlay := filepath.Join(dir, "overlay.json")
	must(os.WriteFile(overlay, text, 0o600))
	return overlay
}
