//go:build services && linux

package main

import (
	"net/url"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/weir/weir/test/realsvc"
)

// These kinds leave the services alone. The checker tests itself at the end of every run.
func TestRealShortFaultRun(t *testing.T) {
	o := options{records: reserve, seed: 1, dir: t.TempDir(), checker: "check.py", shared: true}
	folder, err := url.Parse(realsvc.HDFS(t))
	if err != nil {
		t.Fatal(err)
	}
	o.database = filepath.Base(realsvc.MySQL(t))
	o.topic, o.sink = o.database, "hdfs://lake"+folder.Path
	if err := show(exec.Command("go", "build", "-o", o.dir, "../../cmd/weir")); err != nil {
		t.Fatal(err)
	}
	rounds, err := draw(o.seed, 1, "^worker|MySQL connections (cut|delayed)|reply lost")
	if err == nil {
		err = run(o, rounds)
	}
	if err != nil {
		_ = show(exec.Command("sh", "-c", `for log in "$0"/*.log; do sed "/^SIGQUIT/,\$d" "$log" | tail -n 30; done`, o.dir)) // the folder is about to go
		t.Fatal(err)
	}
}
