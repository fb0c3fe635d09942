package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// createNew creates a file that only this user can read. It fails if the file exists.
func createNew(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// makeDir is os.MkdirAll for a directory that must outlast a power cut.
func makeDir(dir string) error {
	parent := filepath.Dir(dir)
	_, err := os.Stat(dir)
	if !errors.Is(err, os.ErrNotExist) || dir == parent {
		return err
	}
	if err := makeDir(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return syncDir(parent)
}

// syncDir returns once the names in a directory are on the disk.
func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows has no such call.
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	if err := errors.Join(dir.Sync(), dir.Close()); err != nil {
		return fmt.Errorf("cannot flush the directory: %w", err)
	}
	return nil
}
