package kerberos

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func save(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error that says %q", err, part)
	}
}

// redHat is like the file that ipa-client-install leaves.
const redHat = `# Configuration snippets may be placed in this directory as well
includedir %s

[logging]
 default = FILE:/var/log/krb5libs.log
[libdefaults]
 dns_lookup_kdc = false
 dns_canonicalize_hostname = fallback
 default_realm = CORP.TEST # the first counts
 default_ccache_name = KEYRING:persistent:%%{uid}
[realms]
 CORP.TEST = {
  kdc = one.invalid
  auth_to_local_names = {
   kdc = nobody
  }
  kdc = tcp/two.invalid:750
  kdc = [::1]
 }
[domain_realm]
 .Lake.invalid = LAKE.TEST
`

func TestRealmsFollowIncludes(t *testing.T) {
	snippets := t.TempDir()
	save(t, snippets, "lake.conf", "[libdefaults]\ndefault_realm = OTHER\n[realms]\nLAKE.TEST =\n{\nkdc = lake.invalid\n}")
	save(t, snippets, "lake.conf.rpmsave", "not read")
	main := save(t, t.TempDir(), "krb5.conf", "\ufeff"+strings.ReplaceAll(fmt.Sprintf(redHat, snippets), "\n", "\r\n"))
	t.Setenv("KRB5_CONFIG", filepath.Join(snippets, "absent")+string(filepath.ListSeparator)+main)
	r, err := ReadRealms("")
	if err != nil {
		t.Fatal(err)
	}
	c := r.config()
	got := fmt.Sprintln(c.LibDefaults.DefaultRealm, c.LibDefaults.DNSLookupKDC, c.ResolveRealm("nn.lake.invalid"), r.kdcs)
	if want := "CORP.TEST false LAKE.TEST map[CORP.TEST:[one.invalid:88 two.invalid:750 [::1]:88] LAKE.TEST:[lake.invalid:88]]\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestBadRealms(t *testing.T) {
	dir := t.TempDir()
	for content, want := range map[string]string{
		"<configuration>":              "is not a krb5.conf: line 1",
		"[realms]\n}":                  "line 2",
		"include " + dir + "/absent":   "absent",
		"include " + dir + "/the.conf": "more than 100 files",
	} {
		_, err := ReadRealms(save(t, dir, "the.conf", content))
		wantError(t, err, want)
	}
}

func FuzzRealms(f *testing.F) {
	f.Add(redHat)
	f.Fuzz(func(t *testing.T, text string) {
		r := newRealms()
		if _, err := r.parse(text); err != nil {
			return
		}
		for _, realm := range r.config().Realms {
			if len(realm.KDC) == 0 || !strings.Contains(realm.KDC[0], ":") {
				t.Errorf("the realm %q has the KDCs %q", realm.Realm, realm.KDC)
			}
		}
	})
}
