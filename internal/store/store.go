// Package store says what Weir needs of a file system.
package store

import (
	"context"
	"io"
	"time"
)

// Store holds files under one root. Names are slash-separated, relative to the
// root, and never leave it. A Store is safe for concurrent use. Every call
// returns soon after its context ends, and fails by itself if the far end
// falls silent. After any error that is not named here, the call may have acted.
type Store interface {
	// Create writes a new file, and its parents, and returns once it is durable.
	// It returns fs.ErrExist if the name is taken. A failure can leave part of the file.
	Create(ctx context.Context, name string, content io.Reader) error

	// Move gives a file a new name, atomically and durably, making parents as
	// needed. It returns fs.ErrNotExist if from is gone, and otherwise
	// fs.ErrExist if another file holds the name to, which it leaves untouched.
	Move(ctx context.Context, from, to string) error

	// Replace is Move, but it atomically overwrites a file that holds the name to.
	// It returns fs.ErrNotExist if from is gone.
	Replace(ctx context.Context, from, to string) error

	// Open returns a stream of a file's content from offset on, or fs.ErrNotExist.
	// At or past the end it is empty. It lasts no longer than ctx, and the caller closes it.
	Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error)

	// Read returns a small file's content, or fs.ErrNotExist.
	Read(ctx context.Context, name string) ([]byte, error)

	// Size returns a file's length, or fs.ErrNotExist.
	Size(ctx context.Context, name string) (int64, error)

	// Written returns when a file was written, by the store's clock and to the second at least, or fs.ErrNotExist.
	Written(ctx context.Context, name string) (time.Time, error)

	// List returns the names of the files and directories directly in dir,
	// sorted and without dir. A directory that does not exist is empty.
	// If dir is a file, it returns syscall.ENOTDIR.
	List(ctx context.Context, dir string) ([]string, error)

	// Remove deletes a file. One that is already gone is no error.
	Remove(ctx context.Context, name string) error

	Close() error
}
