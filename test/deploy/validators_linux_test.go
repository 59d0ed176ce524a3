//go:build services

package deploy_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/test/effort"
	"github.com/weir/weir/test/realsvc"
)

// flaw is an edit that a validator must complain of.
type flaw struct{ right, wrong, complaint string }

// validate requires a text to pass, and to fail with each flaw. A validator returns its complaints.
func validate(t *testing.T, text string, validator func(string) string, flaws ...flaw) {
	t.Helper()
	if complaints := validator(text); complaints != "" {
		t.Fatal(complaints)
	}
	for _, f := range flaws {
		requireText(t, text, f.right)
		requireText(t, validator(strings.Replace(text, f.right, f.wrong, 1)), f.complaint)
	}
}

// complaintsOf returns what a command prints, if it fails.
func complaintsOf(input string, line ...string) string {
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Stdin = strings.NewReader(input)
	printed, err := cmd.CombinedOutput()
	if err == nil {
		return ""
	}
	return string(printed) + err.Error()
}

func TestRealValidatorsAccept(t *testing.T) {
	t.Parallel()
	t.Run("unit", systemdAcceptsTheUnit)
	if effort.Long() {
		t.Run("manifests", kubernetesAcceptsTheManifests)
		t.Run("Dockerfile", buildKitAcceptsTheDockerfile)
	}
}

func systemdAcceptsTheUnit(t *testing.T) {
	file := filepath.Join(t.TempDir(), "weir@orders.service")
	unit := strings.Replace(read(t, unitFile), "/usr/local/bin/weir", weirBinary(t), 1)
	validate(t, unit, func(unit string) string {
		must(t, os.WriteFile(file, []byte(unit), 0o644))
		return complaintsOf("", "systemd-analyze", "verify", "--recursive-errors=no", file)
	}, flaw{"RestartSec", "RestartSecs", "Unknown key"}, flaw{"on-failure", "on-fail", "Failed to parse"}, flaw{"ExecStart=", "ExecStart=/no", "not executable"})
}

func kubernetesAcceptsTheManifests(t *testing.T) {
	kubectl := startKubernetes(t)
	dryRun := func(manifest string) string {
		return kubectl(manifest, "create", "--filename=-", "--dry-run=server", "--warnings-as-errors")
	}
	validate(t, read(t, deploymentFile), dryRun,
		flaw{"livenessProbe", "livelinessProbe", "unknown field"}, flaw{"runAsNonRoot: true", "runAsNonRoot: false", "PodSecurity"})
	validate(t, read(t, backfillFile), dryRun, flaw{"completionMode: Indexed", "", "requires indexed completion mode"})
}

// startKubernetes starts an API server with no nodes, and returns kubectl for a namespace that warns of all but restricted pods.
func startKubernetes(t *testing.T) (kubectl func(input string, args ...string) string) {
	bin, dir, token := realsvc.Validators(t), t.TempDir(), rand.Text()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	encoded, err := x509.MarshalECPrivateKey(key)
	must(t, err)
	must(t, os.WriteFile(dir+"/key", pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encoded}), 0o600))
	must(t, os.WriteFile(dir+"/tokens", []byte(token+",test,test,system:masters\n"), 0o600))
	etcd, port := "http://127.0.0.1:"+freePort(t), freePort(t)
	start(t, dir, nil, bin+"/etcd", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd, "--listen-peer-urls=http://127.0.0.1:0").
		awaitLog("ready to serve client requests")
	server := start(t, dir, []string{"GOGC=400"}, bin+"/kube-apiserver", "--etcd-servers="+etcd, "--cert-dir=.", "--token-auth-file=tokens",
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port, "--endpoint-reconciler-type=none",
		"--service-account-issuer=test", "--service-account-key-file=key", "--service-account-signing-key-file=key").awaitLog("Serving securely")
	kubectl = func(input string, args ...string) string {
		return complaintsOf(input, append([]string{bin + "/kubectl", "--kubeconfig=" + os.DevNull, "--cache-dir=" + dir, "--token=" + token,
			"--server=https://127.0.0.1:" + port, "--certificate-authority=" + dir + "/apiserver.crt", "--namespace=weir"}, args...)...)
	}
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: weir, labels: {pod-security.kubernetes.io/warn: restricted}}}"
	server.await("a namespace", func() bool { return kubectl("---\n"+namespace, "apply", "--filename=-", "--validate=false") == "" })
	return kubectl
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	must(t, err)
	return port
}

var dockerlint = built("dockerlint", func(path string) *exec.Cmd { return exec.Command("go", "build", "-C", "dockerlint", "-o", path) })

func buildKitAcceptsTheDockerfile(t *testing.T) {
	validate(t, read(t, "../../deploy/Dockerfile"), func(text string) string { return complaintsOf(text, dockerlint(t)) },
		flaw{"WORKDIR", "WORKDIRS", "unknown instruction"}, flaw{"--from=", "--form=", "unknown flag"}, flaw{" AS ", " as ", "FromAsCasing"})
}
