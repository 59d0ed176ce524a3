// Package realsvc hands tests the real services that test/services/run starts.
// A test whose service is missing fails: it never skips.
//
// Tests that use it are tagged "services", and their names start with TestReal.
package realsvc

import (
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"
)

// Kafka returns the host:port of a broker, which creates no topics by itself.
func Kafka(t testing.TB) string {
	t.Helper()
	return variable(t, "WEIR_TEST_KAFKA")
}

// KafkaJars returns the folder of Kafka's jars, kafka-clients among them.
func KafkaJars(t testing.TB) string {
	t.Helper()
	return variable(t, "WEIR_TEST_KAFKA_JARS")
}

// ConnectJars returns the folder of the jars of Kafka Connect's JsonConverter.
func ConnectJars(t testing.TB) string {
	t.Helper()
	return variable(t, "WEIR_TEST_CONNECT_JARS")
}

// HiveJars returns the folder of the jars that the Hive inside Spark lacks.
func HiveJars(t testing.TB) string {
	t.Helper()
	return variable(t, "WEIR_TEST_HIVE_JARS")
}

// Python returns the path of an interpreter that has duckdb, pyarrow, pyspark and confluent_kafka.
func Python(t testing.TB) string {
	t.Helper()
	return variable(t, "WEIR_TEST_PYTHON")
}

// Playwright returns the path of a Python interpreter that has it. Chromium is then on PATH.
func Playwright(t testing.TB) string {
	t.Helper()
	return variable(t, "WEIR_TEST_PLAYWRIGHT")
}

func variable(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Fatalf("%s is not set: run this test through test/services/run", name)
	}
	return value
}

func address(t testing.TB, name string) *url.URL {
	t.Helper()
	u, err := url.Parse(variable(t, name))
	must(t, "reading "+name, err)
	return u
}

// freshName needs no quoting as a database's name or a folder's.
func freshName() string { return "weir_test_" + strings.ToLower(rand.Text()[:12]) }

func must(t testing.TB, doing string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", doing, err)
	}
}
