//go:build services

package e2e_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/weir/weir/test/realsvc"
)

const alertRules = repository + "/deploy/prometheus/alerts.yaml"

func (r *rig) promtool(input string, args ...string) {
	r.Helper()
	cmd := exec.CommandContext(r.Context(), "promtool", args...)
	cmd.Stdin = strings.NewReader(input)
	if printed, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("promtool %s: %v\n%s", strings.Join(args, " "), err, printed)
	}
}

// found lists what a pattern's first group matches in a file, which must be something.
func (r *rig) found(path, pattern string) (all []string) {
	r.Helper()
	text, err := os.ReadFile(path)
	r.must(err)
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
		all = append(all, match[1])
	}
	equal(r, "whether "+path+" has "+pattern, len(all) > 0, true)
	return all
}

func TestRealAlertRulesPassTheirTests(t *testing.T) {
	t.Parallel()
	r, tests := &rig{T: t}, strings.Replace(alertRules, ".yaml", "_test.yaml", 1)
	r.promtool("", "test", "rules", tests)
	alerts := strings.Join(r.found(alertRules, `alert: (\w+)`), " ")
	equal(r, "the alerts that are tested", strings.Join(r.found(tests, `alertname: (\w+)`), " "), alerts)
	equal(r, "the alerts in the manual", strings.Join(r.found(repository+"/docs/monitoring.md", "(?m)^\\| `(Weir\\w+)`"), " "), alerts)
}

func TestRealMetricsAreThoseThatTheRulesName(t *testing.T) {
	t.Parallel()
	r := newRig(t, services{realsvc.Kafka(t), t.TempDir(), "sqlite:" + t.TempDir() + "/ledger.db"})
	r.createTopic(1, "retention.ms=86400000")
	r.set("source.max_rate", "1") // so that it stays behind
	r.kafka.Produce(r.topic, 0, events(0, 1000)...)
	run := r.start("run", "JOB", "--listen", "0")
	var scrape string
	r.await("a commit, and a status that has seen it", func() bool {
		scrape = strings.TrimPrefix(r.get(run.address()+"/metrics"), "200 ") + "\n"
		return strings.Contains(scrape, "\nweir_watermark_timestamp_seconds{") && strings.Contains(scrape, "\nweir_retention_left_seconds{")
	})
	run.stop()
	r.promtool(scrape, "check", "metrics")

	for _, selector := range r.found(alertRules, `\b(weir_\w+(\{\w+="\w+"\})?)`) {
		if name, label, _ := strings.Cut(strings.TrimSuffix(selector, "}"), "{"); name != "weir_job" {
			sample := regexp.MustCompile(`(?m)^` + name + `\{weir_job="[^"]+".*` + label)
			equal(r, "whether the scrape has "+selector, sample.MatchString(scrape), true)
		}
	}
	var served []string
	for _, match := range regexp.MustCompile(`# TYPE (\w+)`).FindAllStringSubmatch(scrape, -1) {
		served = append(served, match[1])
	}
	equal(r, "the metrics in the manual", strings.Join(r.found(repository+"/docs/monitoring.md", "(?m)^\\| `(weir_\\w+)"), " "), strings.Join(served, " "))
}
