// Package store keeps a server's sets. A write that has returned is on the disk, and one
// that failed or was cut off leaves the set as it was.
//
// A version of a set is some immutable files and a small record that lists them. A write
// makes new files, and then has the backend swap the record. A server that is alone renames
// a file for that, and a replica of a cluster makes a compare-and-swap.
package store

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/semaphore"
)

// ErrNotFound means that no set has the name.
var ErrNotFound = errors.New("no such set")

// A Store is an open data directory.
type Store struct {
	backend backend

	// root is the data directory, and dir is the folder in it that has the sets' files.
	root, dir string
	// lock keeps other servers out of the data directory.
	lock *flock.Flock

	keysMax int64
	// heap counts the ids that writes hold in memory, and keeps them within keysMax.
	heap *semaphore.Weighted

	mu sync.Mutex
	// sets has the current version of each set, by name.
	sets map[string]*Version
	// holders counts, for each file, the versions and drafts that need it.
	holders map[string]int
	// writing has a channel for each set that is being written, which is closed when that ends.
	writing map[string]chan struct{}
	closed  bool
}

// newStore takes a data directory for this process. The caller gives the Store its backend.
func newStore(root, folder string, keysMax int64) (*Store, error) {
	s := &Store{
		root:    filepath.Clean(root),
		dir:     filepath.Join(root, folder),
		lock:    flock.New(filepath.Join(root, "lock")),
		keysMax: keysMax,
		heap:    semaphore.NewWeighted(keysMax),
		sets:    map[string]*Version{},
		holders: map[string]int{},
		writing: map[string]chan struct{}{},
	}
	if err := makeDir(s.dir); err != nil {
		return nil, err
	}
	locked, err := s.lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, errors.New("another server is using it")
	}
	return s, nil
}

// Close lets another process open the directory. No write may be under way.
func (s *Store) Close() error {
	s.backend.close()
	s.mu.Lock()
	current := s.sets
	s.sets = nil
	s.closed = true
	s.mu.Unlock()
	for _, v := range current {
		v.Release()
	}
	return s.lock.Close()
}

// Names returns the names of the sets, sorted. In a cluster they may lag behind the latest writes.
func (s *Store) Names() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.sets))
}

// Get returns a set's current version, which the caller must Release.
func (s *Store) Get(name string) (*Version, error) {
	if err := s.backend.refresh(name); err != nil {
		return nil, err
	}
	v := s.acquire(name)
	if v == nil {
		return nil, ErrNotFound
	}
	return v, nil
}

// All returns the current version of every set. The caller must Release each.
func (s *Store) All() ([]*Version, error) {
	if err := s.backend.refreshAll(); err != nil {
		return nil, err
	}
	var all []*Version
	for _, name := range s.Names() {
		if v := s.acquire(name); v != nil {
			all = append(all, v)
		}
	}
	return all, nil
}

// acquire returns the version that is current in memory, which the caller must Release.
// It returns nil if there is no such set.
func (s *Store) acquire(name string) *Version {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.sets[name]
	if v != nil {
		v.users++
	}
	return v
}

// install makes a record current in memory. The caller releases the version that it replaces.
func (s *Store) install(r record, checked stamp, unreadable error) {
	v := &Version{
		record:       r,
		store:        s,
		unreadable:   unreadable,
		users:        1,
		checked:      checked,
		trustedUntil: time.Now().Add(trustMax),
	}
	s.hold(r.files()...)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sets[r.Name] = v
}

func (s *Store) uninstall(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sets, name)
}

// hold keeps files on the disk until drop is called for them.
func (s *Store) hold(files ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range files {
		s.holders[file]++
	}
}

// drop undoes hold, and removes the files that nothing holds any longer. Once the Store is
// closed it removes none, because the current versions have then been released too.
func (s *Store) drop(files ...string) {
	var unneeded []string
	s.mu.Lock()
	for _, file := range files {
		s.holders[file]--
		if s.holders[file] == 0 && !s.closed {
			delete(s.holders, file)
			unneeded = append(unneeded, file)
		}
	}
	s.mu.Unlock()
	for _, file := range unneeded {
		s.removeUnneeded(file)
	}
}

// removeUnneeded ignores a failure, because the next start tries again.
func (s *Store) removeUnneeded(file string) { _ = os.Remove(s.path(file)) }

// setFiles lists the files in the sets' folder, less any that a Store would not have made.
func (s *Store) setFiles() ([]string, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		if _, ours := ownerOf(entry.Name()); ours {
			files = append(files, entry.Name())
		}
	}
	return files, nil
}

func (s *Store) path(file string) string { return filepath.Join(s.dir, file) }
