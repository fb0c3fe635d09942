package store

import (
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
	store      *Store
	unreadable error // why the record has only a name
	users      int   // under store.mu; being current counts as one

	mu      sync.Mutex
	checked stamp     // the ids file, as it was when that gave set or damage
	trusted time.Time // until when that holds for a file that looks untouched
	set     *intersect.Set
	damage  error
	maps    []mmap.MMap

	// In a cluster: whether every file has been copied, and how often the ids again.
	fetched atomic.Bool
	mends   atomic.Int32
}

// A stamp differs once a file has been touched.
type stamp struct{ size, changed int64 }

// trustMax is how long a check holds: a disk can decay without touching a file.
const trustMax = 10 * time.Minute

// prepared maps the set from its file, once that has passed its checksums. It needs mu.
func (v *Version) prepared() (*intersect.Set, error) {
	if v.unreadable != nil {
		return nil, v.unreadable
	}
	if err := v.fetchMissing(); err != nil {
		return nil, err
	}
	now := stampOf(v.store.path(v.IDs.File))
	if now != v.checked || time.Now().After(v.trusted) || v.damage != nil {
		if v.damage = v.store.check(v.IDs); canMend(v.IDs, v.damage) {
			v.mends.Add(1)
			if err := v.store.fetch(v.IDs); err != nil {
				return nil, err
			}
			now, v.set = stampOf(v.store.path(v.IDs.File)), nil
			v.damage = v.store.check(v.IDs)
		}
		if now != v.checked {
			v.set = nil
		}
		v.checked, v.trusted = now, time.Now().Add(trustMax)
	}
	if v.damage == nil && v.set == nil {
		v.set, v.damage = v.load()
	}
	return v.set, v.damage
}

// check reads a file, where a bad sector is an error; through a map it would be a fault.
func (s *Store) check(want seal) error {
	file, err := openSealed(s.path(want.File), &want)
	if err != nil {
		return err
	}
	defer file.close()
	_, err = io.Copy(io.Discard, file)
	return err
}

func (v *Version) load() (*intersect.Set, error) {
	file, err := openSealed(v.store.path(v.IDs.File), &v.IDs)
	if err != nil {
		return nil, err
	}
	defer file.close()
	mapped, err := mmap.Map(file.file, mmap.RDONLY, 0)
	if err != nil {
		return nil, err
	}
	v.maps = append(v.maps, mapped) // a session may still be using an earlier one
	set, err := intersect.LoadSet(mapped[headerSize:][:file.size])
	if err != nil {
		return nil, &UnreadableError{v.IDs.File, "cannot be read: " + err.Error()}
	}
	return set, nil
}

// Use lends work the prepared set. Before it lets anything out that came from the
// set, work must ask intact whether the file is still as it was checked.
func (v *Version) Use(work func(set *intersect.Set, intact func() error) error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if value := recover(); value != nil {
			if _, fault := value.(interface{ Addr() uintptr }); !fault {
				panic(value)
			}
			err = damaged(v.IDs.File, "a part of it vanished while in use")
		}
	}()
	v.mu.Lock()
	unlock := sync.OnceFunc(v.mu.Unlock)
	defer unlock() // also after a fault
	set, err := v.prepared()
	checked, mends := v.checked, v.mends.Load()
	if unlock(); err != nil {
		return err
	}
	return work(set, func() (err error) {
		if now := stampOf(v.store.path(v.IDs.File)); now != checked {
			checked, err = now, v.store.check(v.IDs) // a backup's hard link, say, changes no byte
		}
		if err == nil && v.mends.Load() != mends {
			return damaged(v.IDs.File, "it has been fetched anew while in use")
		}
		return err
	})
}

// Keys yields the keys in the order they were added, in a buffer that is then reused.
func (v *Version) Keys() iter.Seq2[[]byte, error] { return v.store.keysOf(v.Segments...) }

// Repeats reports whether Keys yields any key twice.
func (v *Version) Repeats() bool { return countKeys(v.Segments) > int64(v.Count) }

// Err reports what is already known to be wrong with the set, without reading it.
// If that is its record, Info has only the name.
func (v *Version) Err() error {
	if v.unreadable != nil || !v.mu.TryLock() {
		return v.unreadable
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
			_ = mapped.Unmap() // fails only for what is not mapped
		}
		v.store.drop(v.files())
	}
}
