//go:build services

package deploy_test

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/weir/weir/test/kafkatest"
	"github.com/weir/weir/test/realsvc"
)

const (
	partitions = 4
	backlog    = 1000 // records in each partition, which max_rate makes last 10 s
	secret     = "s3cret, with $ = % and é"
)

// The filter drops the records that hold the secret, so the counts show that it reached the tasks intact.
const jobTemplate = `
source: {brokers: [%s], topics: [%s], start: latest, max_rate: 100, properties: client.properties}
format: {columns: {id: long, note: string}}
filter: note != '${SECRET}'
sink: {url: "hdfs://lake%s", format: parquet}
commit: {every: 1s}
ledger: ${LEDGER}
`

// rig is a job from real Kafka to real HDFS, whose topic has a backlog.
type rig struct {
	*testing.T
	dir, job, topic string
	sink            *url.URL
	variables       []string // which only the machine that submits has
	kafka           *kafkatest.Client
	sent            int
}

func newRig(t *testing.T, ledger string) *rig {
	r := &rig{T: t, dir: t.TempDir(), kafka: kafkatest.Connect(t, []string{realsvc.Kafka(t)})}
	r.topic = r.kafka.Topic(partitions)
	r.job = filepath.Join(t.TempDir(), r.topic+".yaml")
	r.variables = []string{"SECRET=" + secret, "LEDGER=" + ledger, "HADOOP_CONF_DIR=" + realsvc.HadoopConfDir(t)}
	var err error
	r.sink, err = url.Parse(realsvc.HDFS(t))
	must(t, err)
	must(t, os.WriteFile(r.job, fmt.Appendf(nil, jobTemplate, realsvc.Kafka(t), r.topic, r.sink.Path), 0o600))
	must(t, os.WriteFile(r.properties(), []byte("client.id=weir-deploy\n"), 0o600))
	r.produce(backlog)
	t.Cleanup(func() {
		for _, c := range r.children() {
			signal(t, c.pid, syscall.SIGKILL)
		}
	})
	return r
}

func (r *rig) properties() string { return filepath.Join(filepath.Dir(r.job), "client.properties") }

// produce adds n records to each partition. Of each hundred, one is to be rejected and two dropped.
func (r *rig) produce(n int) {
	r.Helper()
	for p := range int32(partitions) {
		values := make([]string, n)
		for i := range values {
			switch r.sent % 100 {
			case 0:
				values[i] = "{"
			case 1, 2:
				values[i] = fmt.Sprintf(`{"id":%d,"note":"%s"}`, r.sent, secret)
			default:
				values[i] = fmt.Sprintf(`{"id":%d,"note":"kept"}`, r.sent)
			}
			r.sent++
		}
		r.kafka.Produce(r.topic, p, values...)
	}
}

func (r *rig) start(line ...string) *process {
	r.Helper()
	return start(r.T, r.dir, r.variables, line...)
}

func (r *rig) weir(verb string, flags ...string) *process {
	r.Helper()
	return r.start(append([]string{weirBinary(r.T), verb, r.job}, flags...)...)
}

// backfillFlags ask for the backlog.
func (r *rig) backfillFlags() []string {
	return []string{r.job, "--weir", weirBinary(r.T), "--from", "-24h", "--to", fmt.Sprint(backlog), "--env", "HADOOP_CONF_DIR"}
}

// besideALiveRun has new records sent and landed for as long as a backfill lasts, and returns what that printed.
func (r *rig) besideALiveRun(submit func() *process, meanwhile func(backfill *process)) string {
	r.Helper()
	live := r.weir("run").awaitLog("msg=reading")
	backfill := submit()
	meanwhile(backfill)
	for deadline := time.Now().Add(patience); backfill.running() && time.Now().Before(deadline); time.Sleep(time.Second) {
		r.produce(5)
	}
	printed := backfill.exits(0)
	r.awaitNoChildren()
	r.awaitCaughtUp(live)
	signal(r.T, live.cmd.Process.Pid, syscall.SIGTERM)
	requireText(r.T, live.exits(0), "msg=committed")
	r.requireEachOnce()
	return printed
}

// awaitCaughtUp sends some more records, and waits until a process has dealt with them all.
func (r *rig) awaitCaughtUp(p *process) {
	r.Helper()
	r.produce(5)
	p.await("the end of each partition", func() bool {
		time.Sleep(time.Second)
		return strings.Contains(r.weir("status", "--json").exits(0), `"unasked":[],"lag":0,`)
	})
}

// requireEachOnce has DuckDB compare the visible files with the records that were sent.
func (r *rig) requireEachOnce() {
	r.Helper()
	requireText(r.T, r.weir("audit", "--json").exits(0), fmt.Sprintf(`"read":%d,`, r.sent), `"exceptions":[]`)
	r.download()
	query := fmt.Sprintf(`WITH landed AS (SELECT id FROM '*.parquet'), sent AS (FROM range(%d) t(id) WHERE id %% 100 > 2)
		SELECT 'lost', (SELECT count(*) FROM (FROM sent EXCEPT ALL FROM landed)), 'extra', (SELECT count(*) FROM (FROM landed EXCEPT ALL FROM sent))`, r.sent)
	printed := r.start(realsvc.Python(r), "-c", "import duckdb, sys; print(*duckdb.sql(sys.argv[1]).fetchall()[0])", query).exits(0)
	requireText(r.T, printed, "lost 0 extra 0\n")
}

func (r *rig) download() {
	r.Helper()
	me, err := user.Current()
	must(r.T, err)
	client, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{r.sink.Host}, User: me.Username})
	must(r.T, err)
	defer client.Close()
	must(r.T, client.Walk(r.sink.Path+"/"+r.topic, func(path string, file fs.FileInfo, err error) error {
		if err != nil || file.IsDir() || strings.ContainsAny(file.Name()[:1], "_.") {
			return err
		}
		return client.CopyToLocal(path, filepath.Join(r.dir, strings.ReplaceAll(path, "/", "-")))
	}))
}

func (r *rig) requireNoSecret(text string) {
	r.Helper()
	if i := strings.Index(text, secret[:6]); i >= 0 {
		r.Fatalf("the secret is at the end of:\n%s", tail(text[:i]))
	}
}
