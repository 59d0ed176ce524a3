package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// describeMachine names the processor, and the versions of what all contenders share.
func describeMachine() string {
	processors, _ := os.ReadFile("/proc/cpuinfo")
	java, _ := exec.Command("java", "--version").Output()
	jars, _ := filepath.Glob(filepath.Join(addressOf("kafka_jars"), "kafka-server-*.jar"))
	duckDB, _ := exec.Command(addressOf("python"), "-c", "import duckdb; print(duckdb.__version__)").Output()
	return fmt.Sprintf("%d cores of %s (%s/%s), which the servers share. Kafka %s, Java %s, DuckDB %s.\n",
		runtime.NumCPU(), find(`model name\s*: (.*)`, string(processors)), runtime.GOOS, runtime.GOARCH,
		find(`kafka-server-([\d.]+)\.jar`, strings.Join(jars, " ")), find(`(\d[\d.]*)`, string(java)), find(`(\S+)`, string(duckDB)))
}

func find(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return unknown
}
