//go:build services

package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weir/weir/test/realsvc"
)

// reachMinIO sets the standard AWS variables, for the test and the processes that it starts.
// They stay set, since t.Setenv would keep the test from running beside others.
func reachMinIO(t *testing.T) {
	for _, variable := range realsvc.S3(t).Env() {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			t.Fatal(err)
		}
	}
}

func onS3WithPostgres(t *testing.T) services {
	return services{realsvc.Kafka(t), "s3://" + realsvc.S3(t).Bucket(t) + "/lake", realsvc.Postgres(t)}
}

// arrowOnS3 lists and reads the bucket with Arrow's own S3 client, which shares no code with ours.
const arrowOnS3 = `
import sys, pyarrow.dataset as ds, pyarrow.fs as fs
s3 = fs.S3FileSystem(endpoint_override=sys.argv[1], region="us-east-1")
print(*sorted(ds.dataset(sys.argv[2], filesystem=s3, format=sys.argv[3]).to_table(columns=["id"])["id"].to_pylist()))
`

func (r *rig) requireArrowFinds(format string, want []int) {
	r.Helper()
	got := r.tool("", realsvc.Python(r), "-c", arrowOnS3, realsvc.S3(r).Endpoint, strings.TrimPrefix(r.sink, "s3://"), format)
	if "["+strings.TrimSpace(got)+"]" != fmt.Sprint(want) {
		r.Fatalf("Arrow finds %d events, and not each of %d once", len(strings.Fields(got)), len(want))
	}
}

func killedOverAndOverOnS3(r *rig) {
	killedOverAndOver(r)
	r.requireArrowFinds("json", ids(0, len(r.landed())))
}

func twoProcessesAtOnceOnS3(r *rig) {
	twoProcessesAtOnce(r)
	r.requireArrowFinds("json", ids(0, len(r.landed())))
}

func TestRealScenariosOnS3(t *testing.T) {
	reachMinIO(t)
	runScenarios(t, onS3WithPostgres, killedOverAndOverOnS3, twoProcessesAtOnceOnS3,
		fixedFileNames, anotherLedgerIsRefused, orphansAreHiddenThenRemoved, outageOfS3IsWaitedOut)
}

// proxyS3 puts a proxy before the job's server. It answers with S3's error of the code that refusal returns, if any.
func (r *rig) proxyS3(status int, refusal func(*http.Request) string) string {
	endpoint, err := url.Parse(realsvc.S3(r).Endpoint)
	r.must(err)
	server := httputil.NewSingleHostReverseProxy(endpoint)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if code := refusal(request); code != "" {
			http.Error(w, "<Error><Code>"+code+"</Code></Error>", status)
		} else {
			server.ServeHTTP(w, request)
		}
	}))
	r.Cleanup(proxy.Close)
	return proxy.URL
}

func outageOfS3IsWaitedOut(r *rig) {
	var down atomic.Bool
	endpoint := r.proxyS3(http.StatusServiceUnavailable, func(*http.Request) string { return map[bool]string{true: "SlowDown"}[down.Load()] })
	r.set("sink.url", strings.Replace(r.sink, "s3:", "s3a:", 1), "sink.s3", fmt.Sprintf("{endpoint: %q, kms_key: test-key}", endpoint),
		"sink.format", "parquet", "format.columns", "{id: long, t: timestamp}")
	r.createTopic(1)
	r.produce(0, 0, 10)
	run := r.start("run", "JOB")
	r.await("the first file", func() bool { return len(r.visible()) > 0 })
	down.Store(true)
	r.produce(0, 10, 20)
	run.awaitLog("waiting for the sink").awaitLog("HTTP 503")
	down.Store(false)
	run.awaitLog("the sink is back").stop()
	r.run()
	r.requireArrowFinds("parquet", ids(0, 20))
	r.weir(0, "audit", "JOB").says("The audit holds for 20 records")
}

func TestRealS3RefusalsAreNamedAndNothingLands(t *testing.T) {
	reachMinIO(t)
	for next, spoil := range map[string]func(r *rig){
		"create the bucket":             func(r *rig) { r.set("sink.url", "s3://no-such-bucket/lake") },
		"correct AWS_SECRET_ACCESS_KEY": func(r *rig) { r.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2") },
		"correct AWS_ACCESS_KEY_ID":     func(r *rig) { r.Setenv("AWS_ACCESS_KEY_ID", "nobody") },
		"set AWS_ACCESS_KEY_ID":         func(r *rig) { r.Setenv("AWS_ACCESS_KEY_ID", "") },
		"to the bucket's region": func(r *rig) {
			r.Setenv("AWS_ENDPOINT_URL_S3", r.proxyS3(http.StatusMovedPermanently, func(*http.Request) string { return "PermanentRedirect" }))
		},
		"list the bucket and its uploads": func(r *rig) { // all is allowed but the last step of a move
			r.Setenv("AWS_ENDPOINT_URL_S3", r.proxyS3(http.StatusForbidden, func(request *http.Request) string {
				return map[bool]string{true: "AccessDenied"}[request.Method == http.MethodGet && request.URL.Query().Has("uploads")]
			}))
		},
	} {
		t.Run(next, func(t *testing.T) {
			r := newRig(t, embedded(t))
			r.sink = "s3://" + realsvc.S3(t).Bucket(t) + "/lake"
			r.set("sink.url", r.sink)
			r.createTopic(1)
			r.produce(0, 0, 10)
			spoil(r)
			for _, p := range []*process{r.weir(1, "check", "JOB"), r.weir(1, "run", "JOB", "--to", "latest")} {
				said := p.says(r.settings["sink.url"], next).stdout.String() + p.stderr.String()
				equal(r, "a secret is shown", strings.Contains(said, "hunter2") || strings.Contains(said, realsvc.S3(t).SecretKey), false)
				equal(r, "something was committed", strings.Contains(said, "msg=committed"), false)
			}
			r.requireLanded(nil)
		})
	}
}
