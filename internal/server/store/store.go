// Package store keeps sets in a directory. A write that has returned is on the
// disk, and one that failed or was cut off leaves the set as it was.
//
// A version of a set is immutable files and a small record that lists them.
// A write makes new files, and then swaps the record by renaming it or, in a
// cluster, by compare-and-swap.
package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/setmeet/setmeet/internal/server/cluster"
)

// ErrNotFound means that no set has the name.
var ErrNotFound = errors.New("no such set")

// A Store is an open data directory.
type Store struct {
	dir     string // of the sets
	lock    *flock.Flock
	keysMax int64
	// heap is charged for the ids that writes hold in memory, by key.
	heap *semaphore.Weighted

	fencing sync.Mutex // held from reading a fence until its successor is on the disk

	shared     *cluster.Cluster // or nil, and then the next four are unused
	following  sync.Mutex
	followed   map[string]uint64 // by name, the revision that sets reflects
	fetching   singleflight.Group
	background sync.WaitGroup

	open context.Context
	stop context.CancelFunc

	mu      sync.Mutex
	sets    map[string]*Version
	holders map[string]int           // by file, the versions and drafts that need it
	writing map[string]chan struct{} // by name, closed when its writer is done
	closed  bool
}

// Open creates or opens a data directory, for sets of up to keysMax keys. It
// reads only the records, so it takes no time in the size of the sets.
func Open(dir string, keysMax int64) (*Store, error) {
	s, err := open(dir, "sets", keysMax)
	if err != nil {
		return nil, err
	}
	if err := s.load(); err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	return s, nil
}

func open(dir, sets string, keysMax int64) (*Store, error) {
	s := &Store{
		dir: filepath.Join(dir, sets), lock: flock.New(filepath.Join(dir, "lock")),
		keysMax: keysMax, heap: semaphore.NewWeighted(keysMax),
		sets: map[string]*Version{}, holders: map[string]int{}, writing: map[string]chan struct{}{},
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
	s.open, s.stop = context.WithCancel(context.Background())
	return s, nil
}

// load reads the records, and removes what interrupted writes left behind.
func (s *Store) load() error {
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name, ok := ownerOf(entry.Name()); ok && entry.Name() == recordFile(name) {
			r, err := readRecord(s.path(entry.Name()), name)
			r.Name = name
			s.install(r, stamp{size: -1}, err)
		}
	}
	for _, entry := range entries {
		file := entry.Name()
		name, ok := ownerOf(file)
		switch v := s.sets[name]; {
		case !ok || s.holders[file] > 0 || file == recordFile(name):
		case v != nil && v.unreadable != nil: // there is no telling what its record needs
			v.Segments = append(v.Segments, segment{seal: seal{File: file}})
			s.hold([]string{file})
		default:
			_ = os.Remove(s.path(file)) // or at the next start
		}
	}
	return nil
}

// Close lets another process open the directory. No write may be under way.
func (s *Store) Close() error {
	s.stop()
	s.background.Wait()
	s.mu.Lock()
	current := s.sets
	s.sets, s.closed = nil, true
	s.mu.Unlock()
	for _, v := range current {
		v.Release()
	}
	return s.lock.Close()
}

// Names returns the names of the sets, sorted. In a cluster they may lag.
func (s *Store) Names() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.sets))
}

// Get returns a set's current version, which the caller must Release.
func (s *Store) Get(name string) (*Version, error) {
	if err := s.refresh(name); err != nil {
		return nil, err
	}
	if v := s.current(name); v != nil {
		return v, nil
	}
	return nil, ErrNotFound
}

// All is Get for every set.
func (s *Store) All() (all []*Version, err error) {
	if s.shared != nil {
		if err := s.shared.Sync(); err != nil {
			return nil, err
		}
		s.followAll()
	}
	for _, name := range s.Names() {
		if v := s.current(name); v != nil {
			all = append(all, v)
		}
	}
	return all, nil
}

func (s *Store) current(name string) *Version {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.sets[name]
	if v != nil {
		v.users++
	}
	return v
}

// install makes a record current in memory.
func (s *Store) install(r record, checked stamp, unreadable error) {
	v := &Version{record: r, store: s, unreadable: unreadable, users: 1, checked: checked, trusted: time.Now().Add(trustMax)}
	s.hold(r.files())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sets[r.Name] = v
}

func (s *Store) uninstall(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sets, name)
}

func (s *Store) hold(files []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range files {
		s.holders[file]++
	}
}

// drop removes those of the files that nothing holds any longer.
func (s *Store) drop(files []string) {
	var unneeded []string
	s.mu.Lock()
	for _, file := range files {
		if s.holders[file]--; s.holders[file] == 0 && !s.closed {
			delete(s.holders, file)
			unneeded = append(unneeded, file)
		}
	}
	s.mu.Unlock()
	for _, file := range unneeded {
		_ = os.Remove(s.path(file)) // or at the next start
	}
}

func (s *Store) path(file string) string { return filepath.Join(s.dir, file) }

// makeDir is os.MkdirAll for a directory that must outlast a power cut.
func makeDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := makeDir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return syncDir(filepath.Dir(dir))
}

func syncDir(path string) error {
	if runtime.GOOS == "windows" { // which has no such call
		return nil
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
