//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
)

const spoolSize = 128 << 20

// The datanodes' names are their proxies'.
const clientSettings = `<configuration>
<property><name>dfs.replication</name><value>3</value></property>
<property><name>dfs.client.use.datanode.hostname</name><value>true</value></property>
</configuration>
`

// newWorker gives a worker its spool disk and its routes.
func newWorker(o options, i int, mysql string, fail func(error)) (*worker, error) {
	w := &worker{name: fmt.Sprint("worker-", i), dir: o.dir, fail: fail}
	home := filepath.Join(o.dir, w.name)
	w.spool, w.log = filepath.Join(home, "spool"), home+".log"
	if err := os.MkdirAll(w.spool, 0o755); err != nil {
		return nil, err
	}
	database, err := w.mysql.Forward("127.0.0.1:0", mysql)
	broker := os.Getenv("WEIR_TEST_KAFKA")
	if err == nil && !o.shared {
		broker, err = w.kafka.Forward(route("WEIR_TEST_FAULTS_BROKERS", i))
		err = errors.Join(err, w.mountSpool(), os.WriteFile(filepath.Join(home, "hdfs-site.xml"), []byte(clientSettings), 0o644))
	}
	w.environment = append(os.Environ(), "BROKER="+broker, "TOPIC="+o.topic, "SINK="+o.sink, "DATABASE="+database+"/"+o.database, "HADOOP_CONF_DIR="+home)
	return w, errors.Join(err, w.routeNamenodes(home))
}

var namenodeAddress = regexp.MustCompile(`rpc-address[^<]*</name><value>([^<]*)`)

// routeNamenodes copies the cluster's settings into dir, with the proxy's addresses for the namenodes'.
func (w *worker) routeNamenodes(dir string) error {
	site, err := os.ReadFile(filepath.Join(os.Getenv("WEIR_TEST_HDFS_CONF"), "core-site.xml"))
	if err != nil {
		return err
	}
	for _, match := range namenodeAddress.FindAllSubmatch(site, -1) {
		address, err := w.namenodes.Forward("127.0.0.1:0", string(match[1]))
		if err != nil {
			return err
		}
		site = bytes.ReplaceAll(site, match[1], []byte(address))
	}
	return os.WriteFile(filepath.Join(dir, "core-site.xml"), site, 0o644)
}

func (w *worker) mountSpool() error {
	return os.NewSyscallError("mounting a spool disk", syscall.Mount("spool", w.spool, "tmpfs", 0, fmt.Sprint("size=", spoolSize)))
}

// fillSpool returns once the disk has no room left.
func (w *worker) fillSpool() error {
	filler, err := os.OpenFile(w.filler(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer filler.Close()
	for zeros := make([]byte, 64<<10); err == nil; {
		_, err = filler.Write(zeros)
	}
	if errors.Is(err, syscall.ENOSPC) {
		return nil
	}
	return err
}

func (w *worker) filler() string { return filepath.Join(w.spool, "filler") }
