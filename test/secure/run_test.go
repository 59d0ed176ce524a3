//go:build services

package secure_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/weir/weir/test/kafkatest"
	"github.com/weir/weir/test/realsvc"
)

const (
	ticketLife = 16 * time.Second // with the time for which servers honour it past its end
	patience   = 3 * time.Minute
	partitions = 2
)

// trial is a topic that is fed while the test waits, and the runs that land it.
type trial struct {
	*cluster
	binary string
	kafka  *kafkatest.Client
	topic  string
	sent   int
	runs   []*run
}

type run struct {
	name, job, log string
	cmd            *exec.Cmd
	ended          chan struct{}
}

func (tr *trial) start(name, login string) *run {
	r := &run{name: name, log: save(tr.T, "log", ""), ended: make(chan struct{}), job: save(tr.T, name+".yaml", fmt.Sprintf(`
source:
  brokers: [%s]
  topics: [%s]
  properties: {security.protocol: SASL_PLAINTEXT, sasl.mechanism: GSSAPI, sasl.kerberos.principal: brief, sasl.kerberos.keytab: %s}
sink: {url: "hdfs://lake%s/%s", path: records, %s}
commit: {every: 2s}
`, realsvc.KafkaSecurity(tr).SASLPlaintext, tr.topic, tr.keytab("brief").Keytab, tr.folder, name, login))}
	log, err := os.OpenFile(r.log, os.O_WRONLY, 0)
	tr.must(err)
	defer log.Close()
	r.cmd = exec.CommandContext(tr.Context(), tr.binary, "run", r.job)
	r.cmd.Stderr = log
	tr.must(r.cmd.Start())
	go func() {
		defer close(r.ended)
		_ = r.cmd.Wait() // the exit status says it all
	}()
	tr.Cleanup(func() {
		if <-r.ended; tr.Failed() {
			tr.Logf("the run with a %s logged:\n%s", name, tr.read(r.log))
		}
	})
	tr.runs = append(tr.runs, r)
	return r
}

func (tr *trial) read(file string) string {
	text, err := os.ReadFile(file)
	tr.must(err)
	return string(text)
}

func (tr *trial) feedUntil(what string, done func() bool) {
	tr.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(400 * time.Millisecond) {
		if time.Now().After(deadline) {
			tr.Fatalf("gave up waiting for %s", what)
		}
		for _, r := range tr.runs {
			select {
			case <-r.ended:
				tr.Fatalf("the run with a %s ended while waiting for %s", r.name, what)
			default:
			}
		}
		for partition := range int32(partitions) {
			tr.kafka.Produce(tr.topic, partition, fmt.Sprintf(`{"id":%d}`, tr.sent))
			tr.sent++
		}
	}
}

// feedFor feeds the topic until a time has passed.
func (tr *trial) feedFor(span time.Duration) {
	end := time.Now().Add(span)
	tr.feedUntil("time to pass", func() bool { return time.Now().After(end) })
}

// renew replaces the cache's ticket, as cron would.
func (tr *trial) renew(life string) {
	tr.kinit(realsvc.KafkaSecurity(tr).Kerberos+"/weir.keytab", "weir", "-l", life)
}

// failOver has records in flight while Hadoop's tool works.
func (tr *trial) failOver(from, to string) {
	var done atomic.Bool
	var tool sync.WaitGroup
	defer tool.Wait()
	tool.Go(func() {
		defer done.Store(true)
		tr.Hadoop(tr, "hdfs.tools.DFSHAAdmin", "-failover", from, to)
	})
	tr.feedUntil("the failover", done.Load)
}

// awaitFiles keeps the cache fresh until each run has published more files than it can have had in hand.
func (tr *trial) awaitFiles() {
	tr.Helper()
	s, err := tr.open(tr.keytab("hdfs"), "")
	tr.must(err)
	defer s.Close()
	for _, r := range tr.runs {
		count := func() int {
			tr.renew("30s")
			names, err := s.List(tr.Context(), r.name+"/records")
			tr.must(err)
			return len(names)
		}
		before := count()
		tr.feedUntil("files from the run with a "+r.name, func() bool { return count() > before+partitions })
	}
}

// One run has a keytab, and one a ticket cache that lapses and is then filled again. Both log in to Kafka too,
// which makes them do so again every 5 s.
func TestRealRunOutlivesItsTicketsAndAFailover(t *testing.T) {
	tr := &trial{cluster: newCluster(t), binary: binary(t), kafka: kafkatest.Connect(t, []string{realsvc.Kafka(t)})}
	tr.topic = tr.kafka.Topic(partitions)
	tr.renew("30s")
	tr.start("keytab", "kerberos: {principal: brief@WEIR.TEST, keytab: "+tr.keytab("brief").Keytab+"}")
	cached := tr.start("cache", "")
	tr.awaitFiles()

	tr.renew("5s")
	tr.feedFor(ticketLife)
	// Open connections need no ticket, but those to the other namenode do.
	defer tr.Hadoop(t, "hdfs.tools.DFSHAAdmin", "-failover", "two", "one")
	tr.failOver("one", "two")
	tr.feedUntil("the cache to be found expired", func() bool { return strings.Contains(tr.read(cached.log), "run kinit") })
	tr.awaitFiles()
	tr.renew("1h")

	for _, r := range tr.runs {
		tr.must(r.cmd.Process.Signal(syscall.SIGTERM))
		if <-r.ended; !r.cmd.ProcessState.Success() {
			t.Errorf("the run with a %s ended with %v", r.name, r.cmd.ProcessState)
		}
		weir(t, 0, "", "run", r.job, "--to", "latest")
		weir(t, 0, "", "audit", r.job)
	}
	copied := t.TempDir()
	tr.Hadoop(t, "fs.FsShell", "-get", tr.folder, copied)
	for _, r := range tr.runs {
		tr.requireEachOnce(filepath.Join(copied, tr.folder, r.name, "records"))
	}
}

func (tr *trial) requireEachOnce(dir string) {
	tr.Helper()
	times := make([]int, tr.sent)
	files, err := filepath.Glob(dir + "/*.jsonl")
	tr.must(err)
	for _, file := range files {
		for line := range strings.Lines(tr.read(file)) {
			var record struct{ ID int }
			tr.must(json.Unmarshal([]byte(line), &record))
			times[record.ID]++
		}
	}
	if id := slices.IndexFunc(times, func(n int) bool { return n != 1 }); id >= 0 {
		tr.Errorf("in %s, of %d records, number %d landed %d times", dir, tr.sent, id, times[id])
	}
}
