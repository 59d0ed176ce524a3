// Package release_test holds Weir to what its releases wrote. Old fixtures are never regenerated: see README.md.
package release_test

import (
	"archive/zip"
	"bytes"
	"flag"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/job"
)

var release = flag.String("release", "", "write a new fixture, for this `version`")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWriteFixture(t *testing.T) {
	if *release == "" {
		t.Skip("needs -release VERSION")
	}
	path := filepath.Join("testdata", *release+".zip")
	if _, err := os.Stat(path); err == nil {
		t.Fatalf("%s exists, and a fixture is never written again", path)
	}
	startWorld(t)
	must(t, os.CopyFS(home, os.DirFS("testdata/jobs")))
	eachJob(t, func(t *testing.T, a *app.App) {
		land(t, a)
		requireWhole(t, a, landedEvents, 1)
	})
	if t.Failed() {
		return
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	must(t, archive.AddFS(os.DirFS(home)))
	must(t, archive.Close())
	must(t, os.WriteFile(path, packed.Bytes(), 0o644))
}

func TestCarriesOnFromEachRelease(t *testing.T) {
	for _, path := range glob(t, "testdata/*.zip") {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".zip"), func(t *testing.T) {
			kafka := startWorld(t)
			archive, err := zip.OpenReader(path)
			must(t, err)
			defer archive.Close()
			must(t, os.CopyFS(home, archive))

			eachJob(t, func(t *testing.T, a *app.App) { requireWhole(t, a, landedEvents, 1) })
			send(kafka, landedEvents, allEvents)
			eachJob(t, func(t *testing.T, a *app.App) {
				land(t, a)
				requireWhole(t, a, allEvents, 2)
			})
		})
	}
}

func eachJob(t *testing.T, do func(*testing.T, *app.App)) {
	for _, path := range glob(t, home+"/*.yaml") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			j, err := job.Load(path)
			must(t, err)
			a, err := app.Open(j, t.TempDir(), slog.New(slog.NewTextHandler(t.Output(), nil)))
			must(t, err)
			defer a.Close()
			do(t, a)
		})
	}
}

func toLatest(t *testing.T) app.RunOptions {
	latest, err := job.ParsePosition("latest", time.UTC, time.Now())
	must(t, err)
	return app.RunOptions{To: &latest, Memory: app.MinMemory, SpoolDir: t.TempDir(), DrainTimeout: time.Minute}
}

func land(t *testing.T, a *app.App) {
	engine, err := a.Prepare(t.Context(), toLatest(t))
	must(t, err)
	must(t, engine.Run(t.Context()))
}

// requireWhole asks both audits, and then reads the output without Weir's help.
func requireWhole(t *testing.T, a *app.App, events, rejects int) {
	report, err := a.Audit(t.Context())
	if err != nil || report.Read != int64(events+rejects) || report.Rejected != int64(rejects) || len(report.Exceptions) > 0 {
		t.Fatalf("want %d events and %d rejects; the audit gives %+v, %v", events, rejects, report, err)
	}
	if deep, err := a.DeepAudit(t.Context(), toLatest(t)); err != nil {
		t.Fatalf("the deep audit gives %+v, %v", deep, err)
	}
	requireOutput(t, a.Job.Name, events, rejects)
}
