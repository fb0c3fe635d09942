package store

import (
	"errors"
	"iter"
	"slices"
	"strings"
)

// ErrNotFound means that no set has the name.
var ErrNotFound = errors.New("no such set")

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

// Len returns the number of sets. In a cluster it may lag behind the latest writes.
func (s *Store) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sets)
}

// A Listing describes a set without holding it.
type Listing struct {
	Info
	// Err is what is already known to be wrong with the set, as Version.Err gives it.
	Err error
}

// List describes the first sets whose names come after a name, in order. It leaves out those
// that want refuses.
func (s *Store) List(after string, limit int, want func(Listing) bool) ([]Listing, error) {
	if err := s.backend.refreshAll(); err != nil {
		return nil, err
	}
	var listings []Listing
	for v := range s.versionsAfter(after) {
		if len(listings) == limit {
			break
		}
		listing := Listing{Info: v.Info, Err: v.Err()}
		if want(listing) {
			listings = append(listings, listing)
		}
	}
	return listings, nil
}

// versionsAfter yields the current versions whose names come after a name, in order. They are not
// acquired, so their files may be gone. It takes a few at a time, so that it holds up no other request.
func (s *Store) versionsAfter(name string) iter.Seq[*Version] {
	return func(yield func(*Version) bool) {
		for batch := s.batchAfter(name); len(batch) > 0; batch = s.batchAfter(batch[len(batch)-1].Name) {
			for _, v := range batch {
				if !yield(v) {
					return
				}
			}
		}
	}
}

func (s *Store) batchAfter(name string) []*Version {
	const batchMax = 1024
	s.mu.Lock()
	defer s.mu.Unlock()
	start, exists := s.position(name)
	if exists {
		start++
	}
	return slices.Clone(s.sets[start:min(start+batchMax, len(s.sets))])
}

// position returns where a set is in s.sets, or would be. The caller holds mu.
func (s *Store) position(name string) (i int, exists bool) {
	return slices.BinarySearchFunc(s.sets, name, func(v *Version, name string) int { return strings.Compare(v.Name, name) })
}

// peek returns the version that is current in memory without acquiring it, or nil.
func (s *Store) peek(name string) *Version {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, exists := s.position(name)
	if !exists {
		return nil
	}
	return s.sets[i]
}

// acquire returns the version that is current in memory, which the caller must Release.
// It returns nil if there is no such set.
func (s *Store) acquire(name string) *Version {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, exists := s.position(name)
	if !exists {
		return nil
	}
	s.sets[i].users++
	return s.sets[i]
}

// install makes a record current in memory. The caller releases the version that it replaces.
func (s *Store) install(r record, unreadable error) {
	v := &Version{record: r, store: s, unreadable: unreadable, users: 1}
	s.hold(r.files()...)
	s.mu.Lock()
	defer s.mu.Unlock()
	i, exists := s.position(r.Name)
	if exists {
		s.sets[i] = v
	} else {
		s.sets = slices.Insert(s.sets, i, v)
	}
}

func (s *Store) uninstall(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i, exists := s.position(name); exists {
		s.sets = slices.Delete(s.sets, i, i+1)
	}
}
