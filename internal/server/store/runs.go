package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// A run is one sealed file, whose contents are its owner's business.

var runSyntax = regexp.MustCompile(`^([a-z0-9]+)\.run$`)

func (s *Store) runsDir() string { return filepath.Join(filepath.Dir(s.dir), "runs") }

func (s *Store) runPath(id string) string { return filepath.Join(s.runsDir(), id+".run") }

// Runs returns the ids of the stored runs.
func (s *Store) Runs() (ids []string, err error) {
	entries, err := os.ReadDir(s.runsDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if parts := runSyntax.FindStringSubmatch(entry.Name()); parts != nil {
			ids = append(ids, parts[1])
		}
	}
	return ids, err
}

// SaveRun replaces a run whole. Calls must not overlap.
func (s *Store) SaveRun(id string, contents []byte) error {
	return replaceFile(s.runPath(id), contents)
}

// LoadRun returns what SaveRun was given.
func (s *Store) LoadRun(id string) ([]byte, error) { return readFile(s.runPath(id)) }

// DeleteRun removes one.
func (s *Store) DeleteRun(id string) error {
	if err := os.Remove(s.runPath(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return syncDir(s.runsDir())
}
