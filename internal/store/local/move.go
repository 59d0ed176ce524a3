package local

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// renamer gives a file a name whose directory exists.
type renamer func(from, to string) error

// move renames and never links: a crash between a link and an unlink would leave both names.
func move(from, to string, rename renamer) error {
	err := moveUnsynced(from, to, rename)
	if errors.Is(err, fs.ErrNotExist) {
		// Whoever moved the file may have died before syncing, and the caller
		// is about to take the move as done.
		if err := unlessGone(syncParent(to)); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	if err := syncParent(to); err != nil {
		return err
	}
	return unlessGone(syncParent(from))
}

func moveUnsynced(from, to string, rename renamer) error {
	// A file that is gone must not leave empty directories behind.
	if _, err := os.Lstat(from); err != nil {
		return err
	}
	if err := makeDir(filepath.Dir(to)); err != nil {
		return err
	}
	return rename(from, to)
}

func renameKeeping(from, to string) error {
	switch err := renameExclusive(from, to); {
	case err == nil:
		return nil
	case unsupported(err):
		return renameIfFree(from, to)
	default:
		return refused(from, to, err)
	}
}

// renameIfFree is for NFS and the FUSE mounts that cannot rename exclusively.
// It replaces a file only if that appears between its look and its rename.
func renameIfFree(from, to string) error {
	_, err := os.Lstat(to)
	if err == nil {
		return refused(from, to, fs.ErrExist)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return renameOver(from, to)
}

func renameOver(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return refused(from, to, errors.Unwrap(err))
	}
	return nil
}

// refused returns the error for a rename that did not happen. It looks at the
// source last, since what holds the target may be that very file, moved by a rival.
func refused(from, to string, cause error) error {
	if _, err := os.Lstat(from); err != nil {
		return err
	}
	if errors.Is(cause, fs.ErrNotExist) {
		cause = errors.New("the target's directory was removed meanwhile")
	}
	return &os.LinkError{Op: "rename", Old: from, New: to, Err: cause}
}
