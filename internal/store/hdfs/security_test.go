package hdfs

import (
	"fmt"
	"maps"
	"path/filepath"
	"testing"

	"github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/weir/weir/internal/job"
)

func TestSecuritySettings(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("KRB5_CONFIG", filepath.Join(dir, "krb5.conf"))
	secure := config{authenticationKey: "Kerberos", principalKey: "nn/_HOST", rpcProtectionKey: "privacy, integrity", dataProtectionKey: "PRIVACY"}
	_, err := secure.security(job.Kerberos{})
	wantError(t, err, true, "needs a Kerberos configuration", dir)

	writeSite(t, dir, "krb5.conf", "[libdefaults]")
	if s := must(secure.security(job.Kerberos{})); s.rpc != integrity || s.data != privacy {
		t.Errorf("calls need %s, and blocks %s", s.rpc, s.data)
	}
	for key, value := range map[string]string{authenticationKey: "token", principalKey: "", rpcProtectionKey: "auth-conf", dataProtectionKey: "true"} {
		conf := maps.Clone(secure)
		conf[key] = value
		_, err := conf.security(job.Kerberos{})
		wantError(t, err, true, key)
	}
}

func TestWeakDatanodeHalts(t *testing.T) {
	s := newSession(&cluster{}, "namenode")
	defer s.close()
	refusal := fmt.Errorf("%w: negotiating data protection: invalid qop: [auth]", hdfs.ErrWritePipelineFailed)
	wantError(t, s.cluster.advise(s.blame(refusal)), true, dataProtectionKey)
}

func TestNamenodesThatFailAlikeShareACause(t *testing.T) {
	got := errorList{&fault{"a", errStandby}, &fault{"b", errStandby}, &fault{"c", errBadName}}.Error()
	if want := "a and b: it is standby; c: HDFS refuses the name"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzSASLToken(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x09\x01h\x05\x10\x04\x1a\x01t"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if token := saslToken(data); len(token) > len(data) {
			t.Errorf("a token of %d bytes", len(token))
		}
		message := protowire.AppendBytes([]byte("\x10\x04\x1a"), data)
		packet := protowire.AppendBytes(protowire.AppendString(make([]byte, 4), saslHeader), message)
		if got := saslToken(packet); string(got) != string(data) {
			t.Errorf("got %q", got)
		}
	})
}
