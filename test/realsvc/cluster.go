package realsvc

import "testing"

// HadoopClassPath returns Hadoop's jars, with the configuration of the HDFS cluster.
func HadoopClassPath(t testing.TB) string {
	t.Helper()
	return HadoopConfDir(t) + ":" + variable(t, "WEIR_TEST_HADOOP_JARS") + "/*"
}

// YARN returns the folder that has the node manager's logs/ and local/, and a class path whose jobs go there.
func YARN(t testing.TB) (folder, classPath string) {
	t.Helper()
	return variable(t, "WEIR_TEST_YARN"), variable(t, "WEIR_TEST_YARN_CLASSPATH")
}

// Validators returns the folder of etcd, kube-apiserver and kubectl.
func Validators(t testing.TB) string {
	t.Helper()
	return variable(t, "WEIR_TEST_VALIDATORS")
}
