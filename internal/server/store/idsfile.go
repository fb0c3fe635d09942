package store

import (
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/edsrzf/mmap-go"

	"github.com/setmeet/setmeet/intersect"
)

// trustMax is how long a check holds, since a disk can decay without touching a file.
const trustMax = 10 * time.Minute

// An idsFile is a file of ids that is in use. All the versions that list it share its
// checks and its map, so a change to a set repeats neither.
type idsFile struct {
	seal
	store *Store

	mu sync.Mutex
	// checked is the stamp that the file had when it last passed its check, and trustedUntil
	// is how long that holds if the file looks untouched.
	checked      stamp
	trustedUntil time.Time
	// keysTrustedUntil is when the files of keys that go with these ids are next looked at.
	keysTrustedUntil time.Time

	// mends counts how often a replica has replaced a damaged copy of the file.
	mends atomic.Int32
}

// idsFileOf returns the state of a file of ids, which the caller holds.
func (s *Store) idsFileOf(file seal) *idsFile {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.files[file.File]
	if held.ids == nil {
		// To have written the file is as good as a check.
		held.ids = &idsFile{seal: file, store: s, checked: held.sound, trustedUntil: time.Now().Add(trustMax)}
	}
	return held.ids
}

// use lends work the file's ids, with those of some layers on top of them.
func (f *idsFile) use(layers []layer, work func(stack) error) (err error) {
	m := f.store.mappings.borrow(f)
	defer f.store.mappings.giveBack(f)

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
		err = damaged(f.File, "a part of it vanished while in use")
	}()

	lent, err := f.lend(m, layers)
	if err != nil {
		return err
	}
	return work(lent)
}

// lend maps the file, once it has passed its checksums, and returns what use passes to its work.
func (f *idsFile) lend(m *mapping, layers []layer) (lent stack, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.checkIfDue(m); err != nil {
		return lent, err
	}
	if m.set == nil {
		if err := f.mapInto(m); err != nil {
			return lent, err
		}
	}
	lent = stack{base: m.set, intact: f.watch()}
	lent.layers, err = f.store.loadLayers(m, layers)
	return lent, err
}

// watch returns a function that fails once the file is no longer as it was checked. The caller holds mu.
func (f *idsFile) watch() func() error {
	checked := f.checked
	mends := f.mends.Load()
	return func() error {
		// A new stamp is not yet damage. A backup's hard link, for one, changes no byte.
		if now := f.stamp(); now != checked {
			checked = now
			if err := f.store.check(f.seal); err != nil {
				return err
			}
		}
		if f.mends.Load() != mends {
			return damaged(f.File, "it has been fetched anew while in use")
		}
		return nil
	}
}

// checkIfDue checks the file unless its last check still holds. The caller holds mu.
func (f *idsFile) checkIfDue(m *mapping) error {
	now := f.stamp()
	untouched := now == f.checked && now != stamp{}
	if untouched && time.Now().Before(f.trustedUntil) {
		return nil
	}
	f.checked = stamp{}
	err := f.store.check(f.seal)
	if err != nil || !untouched {
		m.set = nil // Another file may take the place of the one that is mapped, or has done so.
	}
	if f.store.canMend(f.seal, err) {
		// Sessions that map the damaged copy must learn of this before the file looks sound again.
		f.mends.Add(1)
		if err := f.store.backend.fetch(f.seal); err != nil {
			return err
		}
		now = f.stamp()
		err = f.store.check(f.seal)
	}
	if err != nil {
		return err
	}
	f.checked = now
	f.trustedUntil = time.Now().Add(trustMax)
	return nil
}

func (f *idsFile) stamp() stamp { return stampOf(f.store.path(f.File)) }

func (f *idsFile) mapInto(m *mapping) error {
	file, err := f.store.openFile(f.seal)
	if err != nil {
		return err
	}
	defer file.close()
	mapped, err := mmap.Map(file.file, mmap.RDONLY, 0)
	if err != nil {
		return err
	}
	set, err := intersect.LoadSet(mapped[headerSize:][:file.size])
	if err != nil {
		_ = mapped.Unmap() // This fails only for what is not mapped.
		return &UnreadableError{File: f.File, Reason: "cannot be read: " + err.Error()}
	}
	m.set = set
	m.maps = append(m.maps, mapped)
	return nil
}

// fewSegmentsMax is up to how many files of keys are looked at whenever their set is used.
const fewSegmentsMax = 16

// checkKeys checks the files of the keys that these ids came from. A large set has thousands,
// so they are looked at only once in trustMax.
func (f *idsFile) checkKeys(segments []segment) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(segments) > fewSegmentsMax && time.Now().Before(f.keysTrustedUntil) {
		return nil
	}
	if err := f.store.checkTouched(segments); err != nil {
		return err
	}
	f.keysTrustedUntil = time.Now().Add(trustMax)
	return nil
}
