package local

import (
	"os"

	"golang.org/x/sys/unix"
)

// setDirect says whether writes to file bypass the page cache.
func setDirect(file *os.File, on bool) error {
	flags := 0
	if on {
		flags = unix.O_DIRECT
	}
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETFL, flags)
	return err
}
