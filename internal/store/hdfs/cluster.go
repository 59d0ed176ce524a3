package hdfs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/user"
	"strings"

	"github.com/weir/weir/internal/halt"
)

const (
	defaultPort    = "8020"
	useHostnameKey = "dfs.client.use.datanode.hostname"
)

// cluster is how to reach one file system, and how to write to it.
type cluster struct {
	name      string   // the URL's authority
	namenodes []string // host:port
	user      string
	security  *security // nil for simple authentication

	useDatanodeHostname bool
	replication         int   // 0 for the server's default
	blockSize           int64 // likewise
	umask               fs.FileMode

	shunned shunList

	waits waits
	dial  func(ctx context.Context, network, address string) (net.Conn, error)
}

func (c config) cluster(u *url.URL) (*cluster, error) {
	if u.User != nil {
		return nil, halt.Errorf(halt.Usage, "an hdfs:// URL holds no user name").Try("set HADOOP_USER_NAME")
	}
	u, err := c.orDefaultFS(u)
	if err != nil {
		return nil, err
	}
	found := &cluster{name: u.Host, waits: defaultWaits, dial: new(net.Dialer).DialContext}
	var errs [6]error
	found.namenodes, errs[0] = c.namenodes(u)
	found.user, errs[1] = userName()
	found.useDatanodeHostname, errs[2] = setting(c, useHostnameKey, "false", parseBool)
	found.replication, errs[3] = setting(c, "dfs.replication", "0", parseCount)
	found.blockSize, errs[4] = setting(c, "dfs.blocksize", cmp.Or(c.get("dfs.block.size"), "0"), parseBlockSize)
	found.umask, errs[5] = setting(c, "fs.permissions.umask-mode", "022", parseUmask)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return found, nil
}

func (c config) orDefaultFS(u *url.URL) (*url.URL, error) {
	if u.Host != "" {
		return u, nil
	}
	value := cmp.Or(c.get("fs.defaultFS"), c.get("fs.default.name"))
	standard, err := url.Parse(value)
	if err != nil || standard.Scheme != "hdfs" || standard.Host == "" {
		return nil, halt.Errorf(halt.Usage, "%s names no namenode, and fs.defaultFS is not an hdfs:// URL", u).
			Try("write hdfs://NAMENODE:%s%s, or set HADOOP_CONF_DIR to the folder that holds core-site.xml", defaultPort, u.Path)
	}
	return standard, nil
}

// namenodes returns those of the nameservice that u names, or else u's own host.
func (c config) namenodes(u *url.URL) ([]string, error) {
	// Some tools add the default port to a nameservice, and Hadoop accepts that.
	if port := u.Port(); port == "" || port == defaultPort {
		for _, service := range c.list("dfs.nameservices") {
			if strings.EqualFold(service, u.Hostname()) {
				return c.nameservice(service)
			}
		}
	}
	return []string{withPort(u.Host)}, nil
}

func (c config) nameservice(service string) ([]string, error) {
	prefix := "dfs.namenode.rpc-address." + service
	var keys, addresses []string
	for _, id := range c.list("dfs.ha.namenodes." + service) {
		keys = append(keys, prefix+"."+id)
	}
	if keys == nil {
		keys = []string{prefix}
	}
	for _, key := range keys {
		if c.get(key) == "" {
			return nil, halt.Errorf(halt.Usage, "Hadoop's configuration names the nameservice %s, but has no %s", service, key).
				Try("set HADOOP_CONF_DIR to a folder that holds the cluster's own hdfs-site.xml")
		}
		addresses = append(addresses, withPort(strings.TrimPrefix(c.get(key), "hdfs://")))
	}
	return addresses, nil
}

func withPort(address string) string {
	u := url.URL{Host: address}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort))
}

func userName() (string, error) {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name, nil
	}
	current, err := user.Current()
	if err != nil {
		return "", halt.Errorf(halt.Usage, "this process has no user name to give HDFS: %w", err).Try("set HADOOP_USER_NAME")
	}
	return current.Username, nil
}
