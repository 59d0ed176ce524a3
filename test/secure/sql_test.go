//go:build services

package secure_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weir/weir/test/kafkatest"
	"github.com/weir/weir/test/realsvc"
)

// A SQL sink holds its own ledger, so both go over TLS.
func TestRealRunChecksItsDatabasesCertificate(t *testing.T) {
	kafka := kafkatest.Connect(t, []string{realsvc.Kafka(t)})
	topic := kafka.Topic(1)
	kafka.Produce(topic, 0, `{"id":1}`, `{"id":20}`, `{"id":300}`)
	mysql, postgres := realsvc.MySQL(t), realsvc.Postgres(t)
	for _, c := range []struct{ driver, dsn, url, certificates string }{
		{"mysql", regexp.MustCompile(`mysql://(.*)@(.*)/`).ReplaceAllString(mysql, "$1@tcp($2)/"), mysql + "?sslMode=VERIFY_IDENTITY&ssl-ca=", realsvc.MySQLCertificates(t)},
		{"pgx", postgres, postgres + "?sslmode=verify-full&sslrootcert=", realsvc.PostgresCertificates(t)},
	} {
		run := func(host, authority string, status int, text string) {
			job := save(t, "job.yaml", fmt.Sprintf("source: {brokers: [%s], topics: [%s]}\nformat: {columns: {id: long}}\nsink: {url: '%sour tls/%s', table: events}",
				realsvc.Kafka(t), topic, strings.Replace(c.url, "127.0.0.1", host, 1), authority))
			if err := os.Symlink(c.certificates, filepath.Join(filepath.Dir(job), "our tls")); err != nil {
				t.Fatal(err)
			}
			weir(t, status, text, "run", job, "--to", "latest")
		}
		run("localhost", "stranger.pem", 1, "unknown authority")
		run("127.0.0.1", "ca.pem", 1, "use a name that the certificate has")
		run("localhost", "ca.pem", 0, "")

		db, err := sql.Open(c.driver, c.dsn)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		var sum int
		if err := db.QueryRow("SELECT SUM(id) FROM events").Scan(&sum); err != nil || sum != 321 {
			t.Errorf("with %s the ids add up to %d: %v", c.driver, sum, err)
		}
	}
}
