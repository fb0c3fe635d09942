package store

import (
	"cmp"
	"fmt"
	"path/filepath"
)

// A StaleError refuses a fence that is below one that the set has accepted.
type StaleError struct {
	// Lock is the name of the lock that gave both fences.
	Lock string
	// Fence is the one that was refused, and Highest the one that the set has accepted.
	Fence, Highest uint64
}

func (e *StaleError) Error() string {
	return fmt.Sprintf("the fence %d is stale: the lock %q has passed to the holder of %d", e.Fence, e.Lock, e.Highest)
}

// A fenceRecord is the contents of a fence's file. It is never removed, or read as absent
// when it is damaged, because either would let an old fence pass for a new one.
type fenceRecord struct {
	Set   string `json:"set"`
	Lock  string `json:"lock"`
	Fence uint64 `json:"fence,string"`
}

func (s *Store) fencesDir() string { return filepath.Join(s.root, "fences") }

// Fence refuses a fence below the highest that the set has had from that lock, and
// otherwise makes it the highest. Call it from a write's Condition.
//
// A fence is kept apart from the set's record, so that it also counts for a write that
// changes nothing, and outlives a Delete. To raise it for a write that then fails does no
// harm, because the lock has passed on all the same.
func (s *Store) Fence(set, lockName string, fence uint64) error {
	if err := cmp.Or(CheckName(set), CheckLockName(lockName)); err != nil {
		return err
	}
	return s.backend.raiseFence(set, lockName, fence)
}
