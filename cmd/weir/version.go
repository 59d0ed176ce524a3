package main

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// pseudoVersion matches Go's name for a commit that has no tag.
var pseudoVersion = regexp.MustCompile(`[-.]\d{14}-([0-9a-f]{12})$`)

type versionReport struct {
	Version  string `json:"version"`
	Commit   string `json:"commit"` // empty if the build does not say
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (v versionReport) String() string {
	return fmt.Sprintf("weir %s (commit %.12s, %s, %s)", v.Version, cmp.Or(v.Commit, "unknown"), v.Go, v.Platform)
}

// version is what the Go tool stamped on the build.
func version() versionReport {
	v := versionReport{Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if build, ok := debug.ReadBuildInfo(); ok {
		v.Version, v.Commit = build.Main.Version, commitOf(build)
	}
	return v
}

func commitOf(build *debug.BuildInfo) string {
	for _, setting := range build.Settings {
		if setting.Key == "vcs.revision" {
			return setting.Value
		}
	}
	// `go install PATH@VERSION` builds with no repository at hand.
	if match := pseudoVersion.FindStringSubmatch(build.Main.Version); match != nil {
		return match[1]
	}
	return ""
}

func newVersion(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print Weir's version and commit",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return report(c, version(), func(w io.Writer, v versionReport) { fmt.Fprintln(w, v) })
		},
	}
}
