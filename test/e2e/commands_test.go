package e2e_test

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFlagsStandForAJobFile(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.produce(0, 0, 10)
	with := func(command ...string) []string {
		return append(command, "-b", r.broker, "-t", r.topic, "--sink", r.sink)
	}
	r.weir(0, with("check")...).says("ok")
	r.weir(0, with("run", "--to", "latest")...).says("10 landed")
	r.weir(0, with("audit")...).says("holds for 10 records")
	r.weir(0, with("status")...).says("Job " + r.topic)
	r.requireLanded(ids(0, 10))
	_, err := os.Stat(filepath.Join(r.dir, "weir.db"))
	r.must(err)
}

func TestWrongUsageIsNamedBeforeAnythingConnects(t *testing.T) {
	r := embeddedRig(t)
	r.set("source.topics", "[none]")
	for cause, args := range map[string][]string{
		"--brokers is needed":    {"run"},
		"cannot read the job":    {"run", "absent.yaml"},
		"cannot go with one":     {"run", "JOB", "-t", "other"},
		"--to":                   {"run", "JOB", "--to", "soon"},
		"--from":                 {"run", "JOB", "--from", ""},
		"--from lies after --to": {"run", "JOB", "--from", "9", "--to", "3"},
		"must be at least":       {"run", "JOB", "--memory", "1MB"},
		"unknown flag":           {"run", "JOB", "--form", "0"},
		"Did you mean":           {"stauts"},
		"needs a command":        {"offsets"},
		"text or json":           {"status", "JOB", "--log-format", "xml"},
	} {
		r.weir(2, args...).says(cause, "Try: ")
	}
	r.set("sink.fromat", "parquet")
	r.weir(2, "run", "JOB").says("job.yaml:5", "fromat", "Try: ", "format")
	_, err := os.Stat(strings.TrimPrefix(r.ledger, "sqlite:"))
	equal(r, "the ledger is untouched", os.IsNotExist(err), true)
}

// hangUp is a server that closes every connection at once.
func hangUp(r *rig) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	r.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestEveryUnreachableServiceIsNamedWithoutItsPassword(t *testing.T) {
	for _, database := range []string{"mysql", "postgres"} {
		t.Run(database, func(t *testing.T) {
			r := embeddedRig(t)
			broker, ledger, sink := hangUp(r), hangUp(r), hangUp(r)
			flags := []string{"-b", broker, "-t", "a", "--sink", "hdfs://" + sink + "/lake", "--ledger", database + "://etl:hunter2@" + ledger + "/db", "--log-level", "debug"}
			for _, p := range []*process{r.start(append(flags, "run")...), r.start(append(flags, "check", "--json")...)} {
				p.exits(1).says("source "+broker, "ledger", ledger, "sink hdfs://"+sink)
				equal(r, "the password is shown", strings.Contains(p.stdout.String()+p.stderr.String(), "hunter2"), false)
			}
		})
	}
}

func TestLogsAsJSON(t *testing.T) {
	r := embeddedRig(t)
	loseOffsets(r)
	type entry struct{ Level, Msg, Try, Partition string }
	entries := func(p *process) (all []entry) {
		for line := range strings.Lines(p.stderr.String()) {
			var e entry
			r.must(json.Unmarshal([]byte(line), &e))
			all = append(all, e)
		}
		return all
	}
	failure := entries(r.weir(3, "run", "JOB", "--log-format", "json"))
	r.requireText(failure[len(failure)-1].Try, "weir offsets reset")
	r.set("source.on_data_loss", "skip")
	success := entries(r.weir(0, "run", "JOB", "--to", "latest", "--log-format", "json"))
	equal(r, "last entry", success[len(success)-1], entry{Level: "INFO", Msg: "sealed"})
}

func TestVersionAndCompletion(t *testing.T) {
	r := embeddedRig(t)
	r.requireText(reportOf[struct{ Go string }](r.weir(0, "version", "--json")).Go, "go1.")
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		r.weir(0, "completion", shell).says("__complete")
	}
	r.weir(0, "__complete", "run", "--to", "").says("earliest\nlatest")
}

func TestDemoServesTheCommandsThatItSuggests(t *testing.T) {
	r := embeddedRig(t)
	first := reportOf[struct{ Audit auditReport }](r.weir(0, "demo", "--json")).Audit
	equal(r, "the demo's audit holds, with rejects", first.Holds && first.Landed > 0 && first.Rejected > 0, true)

	const job = "weir-demo/demo.yaml"
	demo := r.start("demo", "--serve", "--listen", "0")
	r.await("the demo to serve", func() bool { return strings.Contains(demo.stdout.String(), "In another terminal") || !demo.running() })
	r.requireText(r.get(demo.address()+"/api/jobs"), "200 ", `"name":"demo"`)
	r.await("more to land", func() bool { return reportOf[counts](r.weir(0, "status", job, "--json")).Landed > first.Landed })
	r.start("run", job).awaitLog("msg=reading").kill()
	r.weir(0, "run", job, "--to", "latest")
	later := reportOf[auditReport](r.weir(0, "audit", job, "--json"))
	equal(r, "more has landed", later.Holds && later.Landed > first.Landed, true)
	demo.stop()
}
