// Package store keeps a server's sets. A write that has returned is on the disk, and one
// that failed or was cut off leaves the set as it was.
//
// A version of a set is some immutable files and a small record that lists them. A write
// makes new files, and then has the backend swap the record. A server that is alone renames
// a file for that, and a replica of a cluster makes a compare-and-swap.
//
// The files are a base, which has the sorted ids and the keys, and layers of later changes.
// So a change writes only a layer, and layers settle into a new base when they have grown.
package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
	"golang.org/x/sync/semaphore"
)

// A Store is an open data directory.
type Store struct {
	backend backend

	// root is the data directory, and dir is the folder in it that has the sets' files.
	root, dir string
	// lock keeps other servers out of the data directory.
	lock *flock.Flock

	keysMax int64
	// smallBaseMax is the constant of that name. Tests lower it to get layers on small sets.
	smallBaseMax int64
	// heap counts the ids that writes hold in memory, and mergedHeap those that versions with
	// layers hold there for sessions. Each stays within keysMax.
	heap, mergedHeap *semaphore.Weighted
	mappings         mappings
	// spare has no file in a cluster, whose locks and fences are not in the directory.
	spare spare
	// stuckAside has the files that were to be put aside at the start, and could not be moved.
	stuckAside []string

	mu sync.Mutex
	// sets has the current version of each set, sorted by name.
	sets []*Version
	// files has those that versions and drafts need, by name.
	files map[string]*heldFile
	// writing has a channel for each set that is being written, which is closed when that ends.
	writing map[string]chan struct{}
	closed  bool
}

// newStore takes a data directory for this process. The caller gives the Store its backend.
func newStore(root, folder string, keysMax int64) (*Store, error) {
	s := &Store{
		root:         filepath.Clean(root),
		dir:          filepath.Join(root, folder),
		lock:         flock.New(filepath.Join(root, "lock")),
		smallBaseMax: smallBaseMax,
		keysMax:      keysMax,
		heap:         semaphore.NewWeighted(keysMax),
		mergedHeap:   semaphore.NewWeighted(keysMax),
		mappings:     mappings{byFile: map[*idsFile]*mapping{}, idleMax: idleMappingsMax},
		files:        map[string]*heldFile{},
		writing:      map[string]chan struct{}{},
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

// smallWriteMax is how many ids a write may hold without waiting for room. Waiters are served
// in order, so a change of one key would otherwise queue behind the largest upload.
const smallWriteMax = 1 << 14

// reserveHeap waits until there is room in memory for a number of ids.
func (s *Store) reserveHeap(ctx context.Context, count int64) (release func(), err error) {
	if count <= smallWriteMax {
		return func() {}, nil
	}
	count = min(count, s.keysMax)
	if err := s.heap.Acquire(ctx, count); err != nil {
		return nil, err
	}
	return func() { s.heap.Release(count) }, nil
}

// Scratch creates a file for what is too large to hold in memory. Calling remove ends its use.
func (s *Store) Scratch(set string) (file *os.File, remove func(), err error) {
	name := newFileName(set, "new")
	file, err = os.OpenFile(s.path(name), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, nil, err
	}
	return file, func() {
		_ = file.Close() // Its contents are of no more use.
		s.removeUnneeded(name)
	}, nil
}
