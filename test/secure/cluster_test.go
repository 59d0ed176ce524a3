//go:build services

package secure_test

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/store/hdfs"
	"github.com/weir/weir/test/kafkatest"
	"github.com/weir/weir/test/realsvc"
)

// cluster is a test's view of HDFS. It keeps its settings in the environment, where Weir looks for them.
type cluster struct {
	*testing.T
	realsvc.SecureHDFS
	folder string // a path in HDFS that any user may write to
	cache  string // the ticket cache, which does not exist yet
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{T: t, SecureHDFS: realsvc.KerberosHDFS(t), folder: "/" + kafkatest.Name(), cache: filepath.Join(t.TempDir(), "tickets")}
	t.Setenv("KRB5_CONFIG", c.Krb5Conf)
	t.Setenv("KRB5CCNAME", "FILE:"+c.cache)
	c.configure("fs.permissions.umask-mode", "000")
	c.must(c.write(c.keytab("hdfs"), "_made"))
	c.configure()
	return c
}

func (c *cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// configure uses the cluster's own settings, but for these pairs of a key and a value.
func (c *cluster) configure(pairs ...string) {
	site := "<configuration>"
	for i := 0; i < len(pairs); i += 2 {
		site += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", pairs[i], pairs[i+1])
	}
	dir := filepath.Dir(save(c.T, "hdfs-site.xml", site+"</configuration>"))
	c.must(os.Symlink(c.Dir+"/conf/core-site.xml", dir+"/core-site.xml"))
	c.Setenv("HADOOP_CONF_DIR", dir)
}

func (c *cluster) keytab(name string) job.Kerberos {
	return job.Kerberos{Keytab: c.Dir + "/" + name + ".keytab"}
}

// kinit fills the ticket cache from a keytab.
func (c *cluster) kinit(keytab, principal string, options ...string) {
	c.Helper()
	if output, err := exec.Command(c.Kinit, append(options, "-k", "-t", keytab, principal)...).CombinedOutput(); err != nil {
		c.Errorf("kinit: %v: %s", err, output)
	}
}

func (c *cluster) open(as job.Kerberos, below string) (*hdfs.Store, error) {
	return hdfs.Open(&url.URL{Scheme: "hdfs", Host: "lake", Path: c.folder + "/" + below}, as)
}

func (c *cluster) write(as job.Kerberos, name string) error {
	s, err := c.open(as, "")
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Create(c.Context(), name, strings.NewReader("content"))
}
