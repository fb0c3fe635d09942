package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
)

// Neither a lock's record nor a set's fence is ever removed, or read as absent
// when it is damaged: either would let an old fence pass for a new one.

type lockRecord struct {
	Name    string `json:"name"`
	Epoch   uint64 `json:"epoch"`
	LeaseMs int64  `json:"lease_ms"`
}

func (s *Store) lockPath(name string) string {
	return filepath.Join(filepath.Dir(s.dir), "locks", stem(name)+".lock")
}

// LoadLock returns a lock's record, which is zero if it has never been saved.
func (s *Store) LoadLock(name string) (lock.Record, error) {
	r, path := lockRecord{Name: name}, s.lockPath(name)
	err := loadJSON(path, &r)
	if err == nil && r.Name != name {
		err = damaged(path, "it is not this lock's record")
	}
	return lock.Record{Epoch: r.Epoch, Lease: time.Duration(r.LeaseMs) * time.Millisecond}, err
}

// SaveLock replaces a lock's record. Calls for one lock must not overlap.
func (s *Store) SaveLock(name string, r lock.Record) error {
	return saveJSON(s.lockPath(name), lockRecord{name, r.Epoch, r.Lease.Milliseconds()})
}

// A StaleError is a fence below one that a set has accepted.
type StaleError struct {
	Lock           string
	Fence, Highest uint64
}

func (e *StaleError) Error() string {
	return fmt.Sprintf("the fence %d is stale: the lock %q has passed to the holder of %d", e.Fence, e.Lock, e.Highest)
}

type fenceRecord struct {
	Set   string `json:"set"`
	Lock  string `json:"lock"`
	Fence uint64 `json:"fence,string"`
}

func (s *Store) fencesDir() string { return filepath.Join(filepath.Dir(s.dir), "fences") }

// Fence refuses a fence below the highest that the set has had from that lock, and
// otherwise makes it the highest. Call it from a write's Condition.
//
// It is apart from the set's record, so that it also counts for a write that
// changes nothing, and outlives a Delete. To raise it for a write that then fails
// does no harm: the lock has passed on all the same.
func (s *Store) Fence(set, lockName string, fence uint64) error {
	if err := cmp.Or(CheckName(set), CheckLockName(lockName)); err != nil {
		return err
	}
	if s.shared != nil {
		return s.fenceShared(set, lockName, fence)
	}
	s.fencing.Lock()
	defer s.fencing.Unlock()
	r, path := fenceRecord{Set: set, Lock: lockName}, filepath.Join(s.fencesDir(), stem(set), stem(lockName)+".fence")
	switch err := loadJSON(path, &r); {
	case err != nil:
		return err
	case r.Set != set || r.Lock != lockName:
		return damaged(path, "it is another set's fence, or another lock's")
	case fence < r.Fence:
		return &StaleError{lockName, fence, r.Fence}
	case fence == r.Fence:
		return nil
	}
	return saveJSON(path, fenceRecord{set, lockName, fence})
}

// loadJSON leaves value as it is if there is no such file.
func loadJSON(path string, value any) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	text, err := readFile(path)
	if err == nil && json.Unmarshal(text, value) != nil {
		return damaged(path, "it does not hold what its name says")
	}
	return err
}

func saveJSON(path string, value any) error {
	text, _ := json.Marshal(value) // plain fields cannot fail
	return replaceFile(path, text)
}
