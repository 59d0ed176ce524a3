package hdfs

import (
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, halts bool, parts ...string) {
	t.Helper()
	if err == nil || halt.Is(err) != halts {
		t.Fatalf("got %v; want an error whose halt.Is is %v", err, halts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q does not say %q", err, part)
		}
	}
	t.Log(err)
}

var federation = config{
	"fs.defaultFS":                      "hdfs://${main}",
	"main":                              "lake",
	"dfs.nameservices":                  "lake,\n Cold_Store, broken",
	"dfs.ha.namenodes.lake":             "b, a",
	"dfs.namenode.rpc-address.lake.a":   "a.invalid:9000",
	"dfs.namenode.rpc-address.lake.b":   "${env.WEIR_UNSET_HOST:-b.invalid}",
	"dfs.namenode.rpc-address.lake.old": "retired.invalid:9000",

	"dfs.namenode.rpc-address.Cold_Store": "cold.invalid:9000",
	"dfs.ha.namenodes.broken":             "x",
}

func TestNamenodes(t *testing.T) {
	lake := []string{"b.invalid:8020", "a.invalid:9000"}
	for address, want := range map[string][]string{
		"hdfs://lake/x":            lake,
		"hdfs://lake:8020/x":       lake,
		"hdfs:///x":                lake,
		"hdfs://cold_store/x":      {"cold.invalid:9000"},
		"hdfs://lake:9000/x":       {"lake:9000"},
		"hdfs://nn.invalid/x":      {"nn.invalid:8020"},
		"hdfs://nn.invalid:9820/x": {"nn.invalid:9820"},
		"hdfs://[::1]/x":           {"[::1]:8020"},
	} {
		if got := must(federation.cluster(must(url.Parse(address)))).namenodes; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", address, got, want)
		}
	}
}

func TestBadConfiguration(t *testing.T) {
	for _, c := range []struct{ address, key, value, want string }{
		{"hdfs://broken/x", "", "", "dfs.namenode.rpc-address.broken.x"},
		{"hdfs:///x", "fs.defaultFS", "", "fs.defaultFS"},
		{"hdfs:///x", "fs.defaultFS", "file:///", "fs.defaultFS"},
		{"hdfs://me:secret@lake/x", "", "", "no user name"},
		{"hdfs://lake/x", "dfs.replication", "three", `dfs.replication is "three"`},
		{"hdfs://lake/x", "dfs.replication", "${dfs.replication}${dfs.replication}", "dfs.replication is"},
		{"hdfs://lake/x", "dfs.blocksize", "1000001", "multiple of 512"},
		{"hdfs://lake/x", "dfs.blocksize", "9999999t", "dfs.blocksize"},
		{"hdfs://lake/x", useHostnameKey, "yes", "true or false"},
		{"hdfs://lake/x", "fs.permissions.umask-mode", "089", "like 022"},
	} {
		conf := maps.Clone(federation)
		conf[c.key] = c.value
		_, err := open(must(url.Parse(c.address)), conf, job.Kerberos{})
		if wantError(t, err, true, c.want); strings.Contains(err.Error(), "secret") {
			t.Errorf("%q holds the password", err)
		}
	}
}

func writeSite(t *testing.T, dir, name, content string) {
	t.Helper()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// site returns a file as an editor on Windows might leave it.
func site(pairs ...string) string {
	xml := "\uFEFF<?xml version=\"1.0\" encoding=\"UTF-8\"?>\r\n<?xml-stylesheet href=\"configuration.xsl\"?>\r\n<configuration>"
	for pair := range slices.Chunk(pairs, 2) {
		xml += fmt.Sprintf("<property><name> %s </name><value>\r\n  %s\r\n</value></property>", pair[0], pair[1])
	}
	return xml + "</configuration>"
}

func TestOpenReadsTheEnvironment(t *testing.T) {
	home, confDir := t.TempDir(), t.TempDir()
	writeSite(t, filepath.Join(home, "etc", "hadoop"), "core-site.xml", site("fs.defaultFS", "hdfs://home.invalid"))
	writeSite(t, confDir, "core-site.xml", site("fs.defaultFS", "hdfs://conf.invalid", "fs.permissions.umask-mode", "u=rwx,g=rx,o="))
	writeSite(t, confDir, "hdfs-site.xml", site("dfs.replication", "2", "dfs.blocksize", "256M", useHostnameKey, "TRUE"))
	t.Setenv("HADOOP_HOME", home)
	t.Setenv("HADOOP_USER_NAME", "etl")
	address := must(url.Parse("hdfs:///x"))

	t.Setenv("HADOOP_CONF_DIR", "")
	if c := must(Open(address, job.Kerberos{})).cluster; c.name != "home.invalid" || c.user != "etl" || c.umask != 0o022 || c.useDatanodeHostname {
		t.Errorf("from HADOOP_HOME: %+v", c)
	}
	t.Setenv("HADOOP_CONF_DIR", confDir)
	if c := must(Open(address, job.Kerberos{})).cluster; c.name != "conf.invalid" || c.replication != 2 || c.blockSize != 256<<20 ||
		c.umask != 0o027 || !c.useDatanodeHostname {
		t.Errorf("from HADOOP_CONF_DIR: %+v", c)
	}
	writeSite(t, confDir, "hdfs-site.xml", "<configuration><property>")
	_, err := Open(address, job.Kerberos{})
	wantError(t, err, true, confDir)
	t.Setenv("HADOOP_CONF_DIR", filepath.Join(confDir, "mistyped"))
	_, err = Open(address, job.Kerberos{})
	wantError(t, err, true, "mistyped", "no core-site.xml")
}

func FuzzSettings(f *testing.F) {
	for _, seed := range []string{"128m", "027", "u=rwx,g=r,o=", "${a}${env.B:-1}", "8388607t"} {
		f.Add(seed, "${dfs.blocksize}")
	}
	f.Fuzz(func(t *testing.T, value, other string) {
		conf := config{"dfs.blocksize": value, "fs.permissions.umask-mode": value, "a": other}
		if size, err := setting(conf, "dfs.blocksize", "0", parseBlockSize); err == nil && (size < 0 || size%checksumChunk != 0) {
			t.Errorf("a block size of %d", size)
		}
		if mask, err := setting(conf, "fs.permissions.umask-mode", "0", parseUmask); err == nil && mask > fs.ModePerm {
			t.Errorf("a umask of %o", mask)
		}
	})
}
