//go:build services

package e2e_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/weir/weir/test/realsvc"
)

// engines is one Spark and one PyIceberg for many tests, since Spark is slow to start.
type engines struct {
	sync.Mutex
	requests *json.Encoder
	replies  *json.Decoder
	log      output
}

func startEngines(t *testing.T) *engines {
	python, jars := realsvc.IcebergPython(t)
	script, err := filepath.Abs("testdata/iceberg_engines.py")
	if err != nil {
		t.Fatal(err)
	}
	e, cmd := new(engines), exec.Command(python, script, jars)
	cmd.Dir, cmd.Stderr = t.TempDir(), &e.log
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cmp.Or(in.Close(), cmd.Wait()); err != nil {
			t.Errorf("%v\n%s", err, &e.log)
		}
	})
	e.requests, e.replies = json.NewEncoder(in), json.NewDecoder(out)
	return e
}

func (e *engines) ask(r *rig, request object) string {
	r.Helper()
	e.Lock()
	defer e.Unlock()
	var reply struct{ Answer, Error string }
	if err := cmp.Or(e.requests.Encode(request), e.replies.Decode(&reply)); err != nil || reply.Error != "" {
		r.Fatalf("%v: %v\n%s", request, err, cmp.Or(reply.Error, e.log.String()))
	}
	return reply.Answer
}

// spark runs a statement in which $T is the rig's table. The catalog's settings are those that the manual gives.
func (e *engines) spark(r *rig, statement string) string {
	r.Helper()
	catalog := object{"type": "rest", "uri": r.settings["sink.catalog"]}
	if catalog["uri"] == "" {
		u, err := url.Parse(r.settings["ledger"])
		r.must(err)
		catalog = object{"type": "jdbc", "warehouse": r.sink, "uri": "jdbc:sqlite:" + u.Path}
		if u.Scheme != "sqlite" {
			catalog["uri"] = fmt.Sprintf("jdbc:%s://%s%s?user=%s", strings.Replace(u.Scheme, "postgres", "postgresql", 1), u.Host, u.Path, u.User)
		}
	}
	if strings.HasPrefix(r.sink, "s3:") {
		catalog["io-impl"], catalog["s3.endpoint"], catalog["s3.path-style-access"] = "org.apache.iceberg.aws.s3.S3FileIO", realsvc.S3(r).Endpoint, "true"
	}
	return e.ask(r, object{"catalog": catalog, "sql": strings.ReplaceAll(statement, "$T", r.tableName())})
}

// pyiceberg evaluates an expression in which table is the rig's.
func (e *engines) pyiceberg(r *rig, expression string) string {
	r.Helper()
	catalog := object{"type": "rest", "uri": r.settings["sink.catalog"]}
	if catalog["uri"] == "" {
		catalog = object{"type": "sql", "uri": strings.NewReplacer("sqlite:", "sqlite:///", "postgres:/", "postgresql+psycopg2:/", "mysql:/", "mysql+pymysql:/").Replace(r.settings["ledger"])}
	}
	if server := realsvc.S3(r); strings.HasPrefix(r.sink, "s3:") {
		catalog["s3.endpoint"], catalog["s3.region"] = server.Endpoint, "us-east-1"
	}
	return e.ask(r, object{"catalog": catalog, "table": r.tableName(), "python": expression})
}

// requireEach has both engines find the ids from 0 up to n, once each. PyIceberg cannot read HDFS without Hadoop's native library.
func (e *engines) requireEach(r *rig, n int) {
	r.Helper()
	equal(r, "Spark's rows, ids, least and greatest", e.spark(r, "SELECT count(id + 0), count(DISTINCT id), min(id), max(id) FROM $T"), fmt.Sprint(n, n, 0, n-1))
	if !strings.HasPrefix(r.sink, "hdfs:") {
		equal(r, "PyIceberg finds each once", e.pyiceberg(r, fmt.Sprintf("sorted(table.scan().to_arrow()['id'].to_pylist()) == list(range(%d))", n)), "True")
	}
}
