package store

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// replaceFile puts a small sealed file on the disk, whole or not at all. Calls for one path
// must not overlap.
func replaceFile(path string, contents []byte) error {
	if err := makeDir(filepath.Dir(path)); err != nil {
		return err
	}
	partial := path + ".new"
	_ = os.Remove(partial) // A crash may have left one.
	w, err := createSealed(partial, firstFormat)
	if err != nil {
		return err
	}
	_, _ = w.Write(contents) // Closing repeats any error.
	_, err = w.close()
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		_ = os.Remove(partial) // If this fails, the next call removes it.
		return err
	}
	return syncDir(filepath.Dir(path))
}

// readFile returns the contents of a small sealed file.
func readFile(path string) ([]byte, error) {
	file, err := openSealed(path)
	if err != nil {
		return nil, err
	}
	defer file.close()
	return io.ReadAll(file)
}

// loadJSON reads what saveJSON has written. It leaves value as it is if there is no such file.
func loadJSON(path string, value any) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	text, err := readFile(path)
	if err != nil {
		return err
	}
	if json.Unmarshal(text, value) != nil {
		return damaged(path, "it does not hold what its name says")
	}
	return nil
}
