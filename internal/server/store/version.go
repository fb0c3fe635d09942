package store

import (
	"errors"
	"iter"
	"sync/atomic"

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
	// The Store's mutex guards it, and extraFiles.
	users int
	// extraFiles are held for as long as the version, although its record does not list them.
	extraFiles []string

	// damage is what the last Check has found.
	damage atomic.Pointer[UnreadableError]
	// fetched is true once a replica has a copy of every file.
	fetched atomic.Bool
	// merged is for a version that has layers.
	merged mergedIDs
}

// Check fails if one of the version's files is damaged or missing. The first call after a start
// reads them all, and most later ones read nothing.
func (v *Version) Check() error {
	err := v.checkFiles()
	damage, _ := errors.AsType[*UnreadableError](err)
	v.damage.Store(damage)
	return err
}

func (v *Version) checkFiles() error {
	if v.unreadable != nil {
		return v.unreadable
	}
	if err := v.store.backend.fetchMissing(v); err != nil {
		return err
	}
	base := v.store.idsFileOf(v.IDs)
	if err := base.use(nil, func(stack) error { return nil }); err != nil {
		return err
	}
	if err := base.checkKeys(v.Segments); err != nil {
		return err
	}
	return v.store.checkTouched(segmentsOf(v.Layers))
}

// Use lends work the prepared set. Before work lets anything out that came from the set,
// it must ask intact whether the file is still as it was checked.
func (v *Version) Use(work func(set *intersect.Set, intact func() error) error) error {
	if err := v.Check(); err != nil {
		return err
	}
	file := v.IDs
	if !v.isSettled() {
		if err := v.mergeOnce(); err != nil {
			return err
		}
		if v.merged.set != nil {
			return work(v.merged.set, func() error { return nil }) // Nothing can damage the heap.
		}
		file = v.merged.file
	}
	return v.store.idsFileOf(file).use(nil, func(lent stack) error { return work(lent.base, lent.intact) })
}

// useStack lends work the version's ids as they are stored, which takes no merging.
func (v *Version) useStack(work func(stack) error) error {
	if err := v.Check(); err != nil {
		return err
	}
	return v.store.idsFileOf(v.IDs).use(v.Layers, work)
}

// Has reports whether the version has a key.
func (v *Version) Has(key []byte) (has bool, err error) {
	err = v.useStack(func(lent stack) error {
		has = lent.indexes(nil, key)[0] >= 0
		return lent.intact()
	})
	return has, err
}

// Keys yields the keys in the order they were added, in a buffer that is then reused.
func (v *Version) Keys() iter.Seq2[[]byte, error] {
	if v.isSettled() {
		return v.store.keysOf(v.Segments)
	}
	return func(yield func([]byte, error) bool) {
		layers := v.baseAndLayers()
		removed, err := v.store.removalsIn(layers)
		if err != nil {
			yield(nil, err)
			return
		}
		for position, l := range layers {
			for key, err := range v.store.keysOf(l.Added) {
				if err == nil && removed.undoes(key, position) {
					continue
				}
				if !yield(key, err) || err != nil {
					return
				}
			}
		}
	}
}

// Repeats reports whether Keys may yield a key twice. Only the base can hold repeats.
func (v *Version) Repeats() bool { return countKeys(v.Segments) > int64(v.baseCount()) }

// Err reports what is already known to be wrong with the set, without reading it.
// If that is its record, Info has only the name.
func (v *Version) Err() error {
	if v.unreadable != nil {
		return v.unreadable
	}
	if damage := v.damage.Load(); damage != nil {
		return damage
	}
	return nil
}

// keepFile holds a file until the version has been released.
func (v *Version) keepFile(file string) {
	v.store.hold(file)
	v.store.mu.Lock()
	defer v.store.mu.Unlock()
	v.extraFiles = append(v.extraFiles, file)
}

// Release ends the use of the version and of its Set.
func (v *Version) Release() {
	v.store.mu.Lock()
	v.users--
	last := v.users == 0
	v.store.mu.Unlock()
	if last {
		v.releaseMerged()
		v.store.drop(v.files()...)
		v.store.drop(v.extraFiles...)
	}
}
