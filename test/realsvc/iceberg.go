package realsvc

import "testing"

// IcebergCatalog returns the URL of Iceberg's own REST catalog, whose tables may lie on local disk or HDFS.
func IcebergCatalog(t testing.TB) string {
	t.Helper()
	return variable(t, "WEIR_TEST_ICEBERG_REST")
}

// IcebergPython returns an interpreter that has pyiceberg and pyspark, and the folder of the jars that Spark needs for Iceberg.
func IcebergPython(t testing.TB) (python, jars string) {
	t.Helper()
	return variable(t, "WEIR_TEST_ICEBERG_PYTHON"), variable(t, "WEIR_TEST_ICEBERG_JARS")
}
