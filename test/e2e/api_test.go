package e2e_test

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

// ask returns a reply's status and text. Headers are names and values in turn.
func (r *rig) ask(client *http.Client, method, url, body string, headers ...string) string {
	r.Helper()
	request, err := http.NewRequestWithContext(r.Context(), method, url, strings.NewReader(body))
	r.must(err)
	for pair := range slices.Chunk(append([]string{"Content-Type", "application/json"}, headers...), 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	reply, err := client.Do(request)
	r.must(err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	r.must(err)
	return fmt.Sprint(reply.StatusCode, " ", strings.TrimSpace(string(text)))
}

func (r *rig) get(url string, headers ...string) string {
	r.Helper()
	return r.ask(http.DefaultClient, http.MethodGet, url, "", headers...)
}

func (s served) post(path, body string, headers ...string) string {
	s.r.Helper()
	return s.r.ask(http.DefaultClient, http.MethodPost, s.url+"/api/jobs/job"+path, body, headers...)
}

func TestTheAPIDoesWhatItsDescriptionSays(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("commit.every", "1h")
	r.produce(0, 0, 10)
	r.kafka.Produce(r.topic, 0, "<script>")
	s := r.serve()
	s.awaitState("job", "running")
	r.await("a commit on request", func() bool { s.post("/commit", ""); return len(r.rejects()) == 1 })
	r.await("its publication", func() bool { return strings.Contains(r.get(s.url+"/api/jobs/job/rejects"), `"rejected":1`) })
	r.requireLanded(ids(0, 10))

	var described struct {
		Paths map[string]map[string]struct {
			Responses map[string]struct {
				Content map[string]struct{ Schema *jsonschema.Schema }
			}
		}
	}
	r.must(json.Unmarshal([]byte(strings.TrimPrefix(r.get(s.url+"/api/openapi.json"), "200 ")), &described))
	calls := [][]string{ // each path, its body, and what its reply must say
		{"", "", `"name":"job"`}, {"/{name}", "", `"landed":10`}, {"/{name}/status", "", `"next":11`}, {"/{name}/commits", "", `"kind":"batch"`},
		{"/{name}/buckets", "", `"rows":10`}, {"/{name}/errors", "", "rejecting records"}, {"/{name}/rejects", "", `"rejected":1`},
		{"/{name}/sample", "", `"outcome":"landed"`}, {"/{name}/audit", "{}", `"holds":true`}, {"/{name}/commit", "{}", `"state"`},
		{"/{name}/suspend", `{"note":"why"}`, `"state":"suspended","reason":"why"`}, {"/{name}/resume", "{}", `"state":"idle"`},
		{"/{name}/reset", `{"to":"earliest"}`, `"rewound":11`},
	}
	equal(r, "paths", len(described.Paths), len(calls))
	for _, call := range calls {
		method := map[bool]string{true: "get", false: "post"}[call[1] == ""]
		reply := r.ask(http.DefaultClient, strings.ToUpper(method), s.url+"/api/jobs"+strings.Replace(call[0], "{name}", "job", 1), call[1])
		r.requireText(reply, "200 {", call[2])
		schema, err := described.Paths["/api/jobs"+call[0]][method].Responses["200"].Content["application/json"].Schema.Resolve(nil)
		r.must(err)
		var value map[string]any
		r.must(json.Unmarshal([]byte(reply[4:]), &value))
		if err := schema.Validate(value); err != nil {
			t.Errorf("%s: %v", call[0], err)
		}
	}

	r.requireText(s.post("/reset", `{"to":"earliest","execute":true}`), "400 ", "land twice", "allow_duplicates")
	r.requireText(s.post("/reset", `{"to":0}`), "400 ", "cannot be a JSON number")
	r.requireText(s.post("/reset", `{"to":"latest","exectue":true}`), "400 ", "exectue")
	r.requireText(s.post("/reset", `{}`), "400 ", "to:")
	r.requireText(s.post("/suspend", `{"note":"`+strings.Repeat("x", 1<<20)+`"}`), "413 ")
	r.requireText(r.get(s.url+"/api/jobs/job/sample?n=101"), "400 ", "1 to 100")
	r.requireText(r.get(s.url+"/api/jobs/other"), "404 ")
	s.stop()
	r.requireLanded(ids(0, 10))
}

func TestOtherSitesCannotCallTheAPI(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	s := r.serve()
	s.awaitState("job", "idle")
	for _, path := range []string{"/", "/api/jobs", "/metrics"} {
		r.requireText(r.get(s.url+path, "Host", "rebound.example:8080"), "403 ", "localhost")
		r.requireText(r.get(s.url+path, "Host", "localhost.rebound.example"), "403 ")
		r.requireText(r.get(s.url+path, "Host", "localhost:8080"), "200 ")
	}
	r.requireText(r.get(s.url+"/api/jobs/job/sample", "Sec-Fetch-Site", "cross-site"), "403 ")
	r.requireText(s.post("/suspend", "{}", "Origin", "http://other.example"), "403 ")
	r.requireText(s.post("/suspend", "{}", "Sec-Fetch-Site", "same-site"), "403 ")
	r.requireText(s.post("/suspend", "{}", "Content-Type", "text/plain"), "415 ")
	r.requireText(r.get(s.url+"/api/jobs/job/suspend"), "404 {")
	r.requireText(r.get(s.url+"/api/jobs/job/status"), `"suspended":null`)
	s.stop()
}

func TestATokenAndTLSGuardTheAPIWhichShowsNoPassword(t *testing.T) {
	const token, password = "0123456789abcdef", "hunter2hunter2"
	r := embeddedRig(t)
	r.createTopic(1)
	r.weir(2, "serve", ".", "--listen", ":0").says("needs a token", "WEIR_TOKEN")
	r.startUnder([]string{"env", "WEIR_TOKEN=short"}, "serve", ".", "--listen", "0").exits(2).says("fewer than 16")
	r.weir(2, "serve", "JOB", "--listen", "0").says("folder")

	lender := httptest.NewTLSServer(nil) // of a certificate, and a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	r.must(err)
	r.save("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	r.save("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	database := "mysql://weir:" + password + "@" + r.deadAddress() + "/weir"
	r.set("ledger", "", "sink.url", database, "sink.table", "events")
	r.jobFile()
	r.save("typo.yaml", "source: {brokers: b, topics: t}\nsink: {url: lake}\nledger: "+strings.Replace(database, "mysql", "mysq", 1))
	r.save("unparsed.yaml", "ledger: "+database+": [")
	p := r.startUnder([]string{"env", "WEIR_TOKEN=" + token + "\n"}, "serve", ".", "--listen", "0", "--tls-cert", "cert.pem", "--tls-key", "key.pem")
	get := func(path string, headers ...string) string {
		return r.ask(lender.Client(), http.MethodGet, p.address()+path, "", headers...)
	}
	for _, path := range []string{"/", "/healthz", "/readyz"} {
		r.requireText(get(path), "200 ")
	}
	p.awaitLog("waiting for the database")
	for _, path := range []string{"/metrics", "/api/jobs", "/api/jobs/job/errors", "/api/jobs/typo/errors", "/api/jobs/unparsed", "/api/jobs/job/status"} {
		r.requireText(get(path), "401 ")
		r.requireText(get(path, "Authorization", "Bearer "+token[1:]), "401 ")
		if reply := get(path, "Authorization", "Bearer "+token, "Host", "weir.example"); reply[0] == '4' || strings.Contains(reply, password) {
			t.Errorf("%s: %s", path, reply)
		}
	}
	p.stop()
	equal(r, "secrets in the log", strings.Contains(p.stderr.String(), password) || strings.Contains(p.stderr.String(), token), false)
}
