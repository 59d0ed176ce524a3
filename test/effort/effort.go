// Package effort tells tests how hard to try. By default a sweep that is slow
// covers a fixed share of its cases; with WEIR_TEST_LONG=1 it covers them all.
package effort

import "os"

// Long reports whether WEIR_TEST_LONG=1 asks for the whole of every sweep.
func Long() bool { return os.Getenv("WEIR_TEST_LONG") == "1" }

// Pick returns quick by default, and long with WEIR_TEST_LONG=1.
func Pick(quick, long int) int {
	if Long() {
		return long
	}
	return quick
}
