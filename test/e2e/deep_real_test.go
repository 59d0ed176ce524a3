//go:build services

package e2e_test

import (
	"errors"
	"io/fs"
	"net/url"
	"os/user"
	"path"
	"testing"

	"github.com/colinmarc/hdfs/v2"
)

func TestRealDeepAuditOnHDFS(t *testing.T) {
	t.Parallel()
	r := newRig(t, onHDFSWithMySQL(t))
	r.set("sink.format", "parquet", "sink.publish", "sealed")
	root, err := url.Parse(r.sink)
	r.must(err)
	me, err := user.Current()
	r.must(err)
	client, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{root.Host}, User: me.Username})
	r.must(err)
	defer client.Close()
	namesEachFault(r, func(name string, content []byte) {
		file := path.Join(root.Path, name)
		if err := client.Remove(file); !errors.Is(err, fs.ErrNotExist) {
			r.must(err)
		}
		if content == nil {
			return
		}
		r.must(client.MkdirAll(path.Dir(file), 0o755))
		w, err := client.Create(file)
		r.must(err)
		_, err = w.Write(content)
		r.must(err)
		r.await("the file to close", func() bool {
			err = w.Close()
			return !errors.Is(err, hdfs.ErrReplicating)
		})
		r.must(err)
	})
	r.requireFate("0@57", "landed", r.visibleNames()[1], 8)
}
