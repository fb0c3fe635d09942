package store

import (
	"io"
	"os"
	"path/filepath"
)

// replaceFile puts a small sealed file on the disk, whole or not at all. Calls
// for one path must not overlap.
func replaceFile(path string, contents []byte) error {
	if err := makeDir(filepath.Dir(path)); err != nil {
		return err
	}
	draft := path + ".new"
	_ = os.Remove(draft) // a crash may have left one
	w, err := createSealed(draft)
	if err != nil {
		return err
	}
	_, _ = w.Write(contents) // close repeats any error
	if _, err = w.close(); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft) // or at the next call
		return err
	}
	return syncDir(filepath.Dir(path))
}

func readFile(path string) ([]byte, error) {
	file, err := openSealed(path, nil)
	if err != nil {
		return nil, err
	}
	defer file.close()
	return io.ReadAll(file)
}
