package store

import (
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
)

// A lockRecord is the contents of a lock's file. It is never removed, or read as absent when
// it is damaged, because either would let an old fence pass for a new one.
type lockRecord struct {
	Name    string `json:"name"`
	Epoch   uint64 `json:"epoch"`
	LeaseMs int64  `json:"lease_ms"`
	Origin  string `json:"origin,omitempty"`
}

func (s *Store) locksDir() string { return filepath.Join(s.root, "locks") }

func (s *Store) lockPath(name string) string { return filepath.Join(s.locksDir(), stem(name)+".lock") }

// LoadLock returns a lock's record, which is zero if it has never been saved.
func (s *Store) LoadLock(name string) (lock.Record, error) {
	path := s.lockPath(name)
	r := lockRecord{Name: name}
	if err := loadJSON(path, &r); err != nil {
		return lock.Record{}, err
	}
	if r.Name != name {
		return lock.Record{}, damaged(path, "it is not this lock's record")
	}
	return lock.Record{Epoch: r.Epoch, Lease: time.Duration(r.LeaseMs) * time.Millisecond, Origin: r.Origin}, nil
}

// SaveLock replaces a lock's record. Calls for one lock must not overlap.
func (s *Store) SaveLock(name string, r lock.Record) error {
	return s.saveJSON(s.lockPath(name), lockRecord{Name: name, Epoch: r.Epoch, LeaseMs: r.Lease.Milliseconds(), Origin: r.Origin})
}

// LockNames returns the names of the locks that have a record.
func (s *Store) LockNames() ([]string, error) {
	entries, err := os.ReadDir(s.locksDir())
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		encoded, isLock := strings.CutSuffix(entry.Name(), ".lock")
		if name, err := hex.DecodeString(encoded); isLock && err == nil {
			names = append(names, string(name))
		}
	}
	return names, err
}
