package store

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/setmeet/setmeet/intersect"
)

// mergedIDs are the ids of a version that has layers, as the one sorted list that sessions need.
// The first session makes them, and they last as long as the version.
type mergedIDs struct {
	mu sync.Mutex
	// made is true once one of the next two is set.
	made atomic.Bool
	// set is on the heap, which spares the disk when every session follows a change.
	set *intersect.Set
	// file has the ids if the heap had no room, as when slow sessions hold many old versions.
	file seal
}

func (v *Version) mergeOnce() error {
	m := &v.merged
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.made.Load() {
		return nil
	}
	var err error
	if v.store.mergedHeap.TryAcquire(int64(v.Count)) {
		m.set, err = v.merge()
		if err != nil {
			v.store.mergedHeap.Release(int64(v.Count))
		}
	} else {
		m.file, err = v.mergeToFile()
	}
	m.made.Store(err == nil)
	return err
}

func (v *Version) merge() (set *intersect.Set, err error) {
	err = v.useStack(func(lent stack) (err error) {
		set, err = lent.merge()
		return err
	})
	if err != nil {
		return nil, err
	}
	return set, nil
}

func (v *Version) mergeToFile() (seal, error) {
	release, err := v.store.reserveHeap(context.Background(), int64(v.Count))
	if err != nil {
		return seal{}, err
	}
	defer release()
	set, err := v.merge()
	if err != nil {
		return seal{}, err
	}
	scratch := &newFiles{store: v.store, name: v.Name}
	defer scratch.drop()
	file, err := scratch.write("new", firstFormat, set.Bytes())
	if err != nil {
		return seal{}, err
	}
	v.keepFile(file.File)
	return file, nil
}

// releaseMerged is called once the version has no user left.
func (v *Version) releaseMerged() {
	if v.merged.set != nil {
		v.store.mergedHeap.Release(int64(v.Count))
	}
}
