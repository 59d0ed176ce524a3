package realsvc

import "testing"

// Kinesis returns the URL of kinesalite, which takes any credentials. It is never
// behind, and never answers an AT_TIMESTAMP that no record follows.
func Kinesis(t testing.TB) string {
	t.Helper()
	return variable(t, "WEIR_TEST_KINESIS")
}
