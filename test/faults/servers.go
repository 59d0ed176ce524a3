//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// server is a daemon of test/services/supervise.sh.
type server struct {
	service, name string
	ready         string // what it logs once it serves
}

var (
	broker   = server{"kafka", "broker", "Kafka Server started"}
	database = server{"mysql", "server", "ready for connections"}
)

func namenode(id string) server { return server{"hdfs", "namenode-" + id, "Safe mode is OFF"} }

func datanode(i int) server {
	const ready = "Successfully sent block report"
	if i == 0 {
		return server{"hdfs", "datanode", ready}
	}
	return server{"faults", fmt.Sprint("datanode-", i), ready}
}

func (s server) file(name string) string {
	return filepath.Join(os.Getenv("WEIR_TEST_FAULTS_SERVICES"), s.service, name)
}

// stop returns once the process has gone.
func (s server) stop(ctx context.Context, signal syscall.Signal) error {
	text, err := os.ReadFile(s.file(s.name + ".pid"))
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(string(bytes.TrimSpace(text)))
	if err != nil {
		return err
	}
	if err := syscall.Kill(pid, signal); err != nil {
		return fmt.Errorf("signalling the %s: %w", s.name, err)
	}
	return await(ctx, "the "+s.name+" to end", func() bool { return syscall.Kill(pid, 0) != nil })
}

func (s server) start(ctx context.Context) error {
	log := s.file(s.name + ".log")
	if err := os.Rename(log, log+".old"); err != nil {
		return err
	}
	serving := watchLogs(s.ready, log)
	if err := os.WriteFile(os.Getenv("WEIR_TEST_FAULTS_RESTART"), []byte(s.service+" "+s.name+"\n"), 0); err != nil {
		return err
	}
	if err := await(ctx, "the "+s.name+" to start", serving); err != nil {
		return fmt.Errorf("%w; it logged:\n%s", err, readFrom(log, 0))
	}
	return nil
}

// hadoop runs one of HDFS's own tools, and fails unless it prints the text.
func hadoop(ctx context.Context, want, tool string, args ...string) error {
	classPath := os.Getenv("WEIR_TEST_HDFS_CONF") + ":" + os.Getenv("WEIR_TEST_HADOOP_JARS") + "/*"
	java := exec.CommandContext(ctx, "java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", classPath, "org.apache.hadoop.hdfs.tools."+tool)
	java.Args = append(java.Args, args...)
	if output, err := java.CombinedOutput(); err != nil || !bytes.Contains(output, []byte(want)) {
		return fmt.Errorf("%s %v ended with %s: %s", tool, args, java.ProcessState, output)
	}
	return nil
}
