//go:build services

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/test/kafkatest"
	"github.com/weir/weir/test/realsvc"
)

// secureRig has a job that reaches the broker through client.properties.
func secureRig(t *testing.T, properties string) *rig {
	dir := t.TempDir()
	r := newRig(t, services{realsvc.Kafka(t), filepath.Join(dir, "lake"), "sqlite:" + filepath.Join(dir, "ledger.db")})
	r.topic = kafkatest.Name()
	r.set("source.brokers", "", "source.topics", r.topic, "source.properties", "client.properties")
	r.must(os.WriteFile(filepath.Join(r.dir, "client.properties"), []byte(properties), 0o600))
	r.must(os.WriteFile(filepath.Join(r.dir, "events.jsonl"), []byte(strings.Join(events(0, 500), "\n")), 0o600))
	return r
}

// withoutSecrets relies on how every password of the test broker ends.
func (p *process) withoutSecrets() *process {
	p.r.Helper()
	equal(p.r, "a password is printed", strings.Contains(p.stdout.String()+p.stderr.String(), "-secret"), false)
	return p
}

func scramProperties(k realsvc.SecureKafka, password string) string {
	return fmt.Sprintf(`bootstrap.servers=%s
security.protocol=SASL_SSL
sasl.mechanism=SCRAM-SHA-512
sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \
    username="weir" \
    password="%s";
ssl.truststore.location=%s/trust.jks
ssl.truststore.password=store-secret
`, k.SASLSSL, password, k.Stores)
}

func mutualTLSProperties(k realsvc.SecureKafka, authority string) string {
	return fmt.Sprintf(`bootstrap.servers=%s
security.protocol=SSL
ssl.truststore.location=%s/%s
ssl.keystore.location=%[2]s/client.p12
ssl.keystore.password=store-secret
`, k.MutualTLS, k.Stores, authority)
}

func TestRealProduceRunAndAuditOnSecureListeners(t *testing.T) {
	t.Parallel()
	k := realsvc.KafkaSecurity(t)
	for name, properties := range map[string]string{"SCRAM": scramProperties(k, "login-secret"), "mutual TLS": mutualTLSProperties(k, "ca.pem")} {
		t.Run(name, func(t *testing.T) {
			r := secureRig(t, properties+"compression.type=zstd\nmax.partition.fetch.bytes=1024\n")
			r.weir(0, "produce", "--properties", "client.properties", "-t", r.topic, "--create", "3", "events.jsonl").
				withoutSecrets().says("name=max.partition.fetch.bytes", "it is for consumers")
			run := r.weir(0, "run", "JOB", "--to", "latest", "--json").withoutSecrets().says("name=compression.type", "it is for producers")
			equal(r, "run", reportOf[counts](run), counts{Read: 500, Landed: 500})
			equal(r, "landed", fmt.Sprint(r.landed()), fmt.Sprint(ids(0, 500)))
			r.requireAudit()
			printed := r.weir(0, "consume", "--properties", "client.properties", "-t", r.topic, "--group", r.topic, "--from", "earliest", "--to", "latest").withoutSecrets()
			equal(r, "consumed", strings.Count(printed.stdout.String(), "\n"), 500)
		})
	}
}

func TestRealRefusedConnectionsStopEveryCommand(t *testing.T) {
	t.Parallel()
	k := realsvc.KafkaSecurity(t)
	for cause, properties := range map[string]string{
		"it refused the SCRAM-SHA-512 login": scramProperties(k, "wrong-secret"),
		"its certificate is not trusted":     mutualTLSProperties(k, "stranger.pem"),
	} {
		t.Run(cause, func(t *testing.T) {
			r := secureRig(t, properties)
			flags := " --properties client.properties -t " + r.topic
			for _, line := range []string{"run JOB", "check JOB", "run --sink out" + flags, "produce events.jsonl" + flags, "consume" + flags, "topics" + flags} {
				r.weir(1, strings.Fields(line)...).withoutSecrets().says(cause, "Try: ")
			}
		})
	}
}
