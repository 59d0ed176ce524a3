package e2e_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// address waits until the process listens, and returns its URL.
func (p *process) address() string {
	return regexp.MustCompile(`url=(http\S+)`).FindStringSubmatch(p.awaitLog("msg=listening").stderr.String())[1]
}

func TestARunIsAliveButNotReadyWhileItWaits(t *testing.T) {
	t.Parallel()
	r, spool := newRig(t, embedded(t)), t.TempDir()
	r.createTopic(1)
	run := r.start("run", "JOB", "--listen", "0", "--spool-dir", spool)
	url := run.address()
	awaitReadiness := func(want string) { r.await(want, func() bool { return r.get(url+"/readyz") == want }) }
	awaitReadiness("200 ok")
	r.weir(1, "run", "JOB", "--listen", strings.TrimPrefix(url, "http://")).says("address already in use", "--listen")
	r.weir(2, "run", "JOB", "--listen", "localhost").says("HOST:PORT")

	r.must(os.Remove(spool))
	r.kafka.Produce(r.topic, 0, strings.Repeat("bad", 100_000)) // too large for the spool to buffer
	awaitReadiness("503 waiting for the spool")
	equal(r, "liveness", r.get(url+"/healthz"), "200 ok")
	r.must(os.Mkdir(spool, 0o700))
	r.await("the reject to land", func() bool { return len(r.rejects()) == 1 })
	awaitReadiness("200 ok")
	run.stop()
}

func TestReadinessNamesTheServiceThatAStartAwaits(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("ledger", "mysql://weir@"+r.deadAddress()+"/weir")
	run := r.start("run", "JOB", "--wait", "--listen", "0")
	url := run.address()
	r.await("the wait", func() bool { return r.get(url+"/readyz") == "503 waiting for the database" })
	run.stop()
}
