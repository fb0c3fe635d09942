package store

import (
	"errors"
	"io"
	"iter"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/edsrzf/mmap-go"

	"github.com/setmeet/setmeet/intersect"
)

// A Version is a set as one write left it. Until Release it stays whole,
// whatever becomes of the set.
type Version struct {
	record
	store *Store
	// unreadable says why the record could not be read. The record then has only a name.
	unreadable error
	// users counts those who have yet to call Release, and being current counts as one.
	// The Store's mutex guards it.
	users int

	mu sync.Mutex
	// checked is the stamp that the file of ids had at its last check, which found damage or not.
	checked stamp
	damage  error
	// trustedUntil is how long that check holds for a file that looks untouched.
	trustedUntil time.Time
	// set is nil until the file has been mapped.
	set *intersect.Set
	// maps are all the maps of the file so far, since a session may still be using an earlier one.
	maps []mmap.MMap

	// fetched is true once a replica has a copy of every file.
	fetched atomic.Bool
	// mends counts how often a replica has replaced a damaged copy of the ids.
	mends atomic.Int32
}

// A stamp is what the file system says of a file. It differs once the file has been touched.
type stamp struct{ size, changed int64 }

// neverChecked is a stamp that no file has.
var neverChecked = stamp{size: -1}

// trustMax is how long a check holds, since a disk can decay without touching a file.
const trustMax = 10 * time.Minute

// Use lends work the prepared set. Before work lets anything out that came from the set,
// it must ask intact whether the file is still as it was checked.
func (v *Version) Use(work func(set *intersect.Set, intact func() error) error) (err error) {
	// To read a map of a file that has been cut short is a fault, which must not end the server.
	previous := debug.SetPanicOnFault(true)
	defer debug.SetPanicOnFault(previous)
	defer func() {
		value := recover()
		if value == nil {
			return
		}
		if _, isFault := value.(interface{ Addr() uintptr }); !isFault {
			panic(value)
		}
		err = damaged(v.IDs.File, "a part of it vanished while in use")
	}()
	set, intact, err := v.lend()
	if err != nil {
		return err
	}
	return work(set, intact)
}

// lend returns what Use passes to its work.
func (v *Version) lend() (set *intersect.Set, intact func() error, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	set, err = v.prepared()
	if err != nil {
		return nil, nil, err
	}
	checked := v.checked
	mends := v.mends.Load()
	intact = func() error {
		// A new stamp is not yet damage. A backup's hard link, for one, changes no byte.
		if now := v.stampOfIDs(); now != checked {
			checked = now
			if err := v.store.check(v.IDs); err != nil {
				return err
			}
		}
		if v.mends.Load() != mends {
			return damaged(v.IDs.File, "it has been fetched anew while in use")
		}
		return nil
	}
	return set, intact, nil
}

// prepared maps the set from its file, once that has passed its checksums. The caller holds mu.
func (v *Version) prepared() (*intersect.Set, error) {
	if v.unreadable != nil {
		return nil, v.unreadable
	}
	if err := v.store.backend.fetchMissing(v); err != nil {
		return nil, err
	}
	if err := v.checkIfDue(); err != nil {
		return nil, err
	}
	if v.damage == nil && v.set == nil {
		v.set, v.damage = v.mapSet()
	}
	return v.set, v.damage
}

// checkIfDue checks the file of ids unless the last check still holds, and notes any damage.
// It fails only if a damaged copy cannot be fetched again. The caller holds mu.
func (v *Version) checkIfDue() error {
	now := v.stampOfIDs()
	if now == v.checked && v.damage == nil && !time.Now().After(v.trustedUntil) {
		return nil
	}
	v.damage = v.store.check(v.IDs)
	if v.store.canMend(v.IDs, v.damage) {
		// Sessions that map the damaged copy must learn of this before the file looks sound again.
		v.mends.Add(1)
		if err := v.store.backend.fetch(v.IDs); err != nil {
			return err
		}
		v.set = nil
		now = v.stampOfIDs()
		v.damage = v.store.check(v.IDs)
	}
	if now != v.checked {
		v.set = nil // Another file may have taken the place of the one that is mapped.
	}
	v.checked = now
	v.trustedUntil = time.Now().Add(trustMax)
	return nil
}

func (v *Version) stampOfIDs() stamp { return stampOf(v.store.path(v.IDs.File)) }

// check reads a whole file. A bad sector is then an error, where through a map it would be a fault.
func (s *Store) check(want seal) error {
	file, err := s.openFile(want)
	if err != nil {
		return err
	}
	defer file.close()
	_, err = io.Copy(io.Discard, file)
	return err
}

// canMend reports whether err is damage to a file that is only a copy.
func (s *Store) canMend(file seal, err error) bool {
	return errors.As(err, new(*UnreadableError)) && s.backend.canFetch(file)
}

func (v *Version) mapSet() (*intersect.Set, error) {
	file, err := v.store.openFile(v.IDs)
	if err != nil {
		return nil, err
	}
	defer file.close()
	mapped, err := mmap.Map(file.file, mmap.RDONLY, 0)
	if err != nil {
		return nil, err
	}
	v.maps = append(v.maps, mapped)
	set, err := intersect.LoadSet(mapped[headerSize:][:file.size])
	if err != nil {
		return nil, &UnreadableError{File: v.IDs.File, Reason: "cannot be read: " + err.Error()}
	}
	return set, nil
}

// Keys yields the keys in the order they were added, in a buffer that is then reused.
func (v *Version) Keys() iter.Seq2[[]byte, error] { return v.store.keysOf(v.Segments) }

// Repeats reports whether Keys yields any key twice.
func (v *Version) Repeats() bool { return countKeys(v.Segments) > int64(v.Count) }

// Err reports what is already known to be wrong with the set, without reading it.
// If that is its record, Info has only the name.
func (v *Version) Err() error {
	if v.unreadable != nil {
		return v.unreadable
	}
	if !v.mu.TryLock() {
		return nil // A check is under way, which may take long.
	}
	defer v.mu.Unlock()
	return v.damage
}

// Release ends the use of the version and of its Set.
func (v *Version) Release() {
	v.store.mu.Lock()
	v.users--
	last := v.users == 0
	v.store.mu.Unlock()
	if last {
		for _, mapped := range v.maps {
			_ = mapped.Unmap() // This fails only for what is not mapped.
		}
		v.store.drop(v.files()...)
	}
}
