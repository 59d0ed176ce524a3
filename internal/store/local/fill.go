package local

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
)

// copySize is how much Create writes at once, and so how often it looks at its context.
const copySize = 1 << 20

// The runtime starts so large an array on a page boundary, as a direct write needs.
var copyBuffers = sync.Pool{New: func() any { return new([copySize]byte) }}

// fill sends whole buffers straight to the disk where the file system can. Nothing here reads them
// back soon, and filling the page cache takes a twentieth of a Parquet job's CPU time.
func fill(ctx context.Context, file *os.File, content io.Reader) error {
	buffer := copyBuffers.Get().(*[copySize]byte)
	defer copyBuffers.Put(buffer)
	for direct, first := false, true; ; first = false {
		n, err := readBlock(content, buffer[:])
		if err != nil {
			return err
		}
		if whole := n == copySize; first && whole || direct && !whole {
			direct = setDirect(file, whole) == nil && whole
		}
		written, err := interruptible{ctx, file}.Write(buffer[:n])
		if direct && errors.Is(err, syscall.EINVAL) && setDirect(file, false) == nil { // it wants another alignment
			direct = false
			_, err = file.Write(buffer[written:n])
		}
		if err != nil {
			return err
		}
		if n < copySize {
			return file.Sync()
		}
	}
}

// readBlock is short only at the end. io.ReadFull would hide a source's own io.ErrUnexpectedEOF.
func readBlock(content io.Reader, block []byte) (n int, err error) {
	for n < len(block) && err == nil {
		var more int
		more, err = content.Read(block[n:])
		n += more
	}
	if err == io.EOF { // a wrapped one is a failure
		err = nil
	}
	return n, err
}
