package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// runSyntax matches the file of a benchmark run. The Store does not look into its contents.
var runSyntax = regexp.MustCompile(`^([a-z0-9]+)\.run$`)

func (s *Store) runsDir() string { return filepath.Join(s.root, "runs") }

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

// SaveRun creates or replaces a run, whole or not at all. Calls must not overlap.
func (s *Store) SaveRun(id string, contents []byte) error {
	return replaceFile(s.runPath(id), contents)
}

// LoadRun returns what SaveRun was given.
func (s *Store) LoadRun(id string) ([]byte, error) { return readFile(s.runPath(id)) }

// DeleteRun removes a run's file, if there is one.
func (s *Store) DeleteRun(id string) error {
	if err := os.Remove(s.runPath(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return syncDir(s.runsDir())
}
