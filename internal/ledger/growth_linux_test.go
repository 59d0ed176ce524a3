package ledger_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// A new connection has no page in its cache, so the process's reads count the pages that its queries touch.
func TestSQLiteReadsNoHistory(t *testing.T) {
	pagesRead := func(hours int64) int64 {
		d := database("sqlite://" + filepath.Join(t.TempDir(), "weir.db"))
		return d.routineReads(t, hours, func() (bytes int64) {
			counts, err := os.ReadFile("/proc/self/io")
			must(t, err)
			_, err = fmt.Sscanf(string(counts), "rchar: %d", &bytes)
			must(t, err)
			return bytes / 4096
		})
	}
	if short, long := pagesRead(100), pagesRead(2000); long > 3*short/2 { // its trees are a level deeper
		t.Fatalf("a longer history takes the pages read from %d to %d", short, long)
	}
}
