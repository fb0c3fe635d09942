package store

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"
)

// A directory is the backend of a server that is alone. Each record and each fence is a
// file, and nothing but this Store changes them.
type directory struct {
	store *Store
	// fencing is held from reading a fence until its successor is on the disk.
	fencing sync.Mutex
}

// Open creates or opens a data directory, for sets of up to keysMax keys. It reads only
// the records, so the time that it takes does not depend on the size of the sets.
func Open(dir string, keysMax int64) (*Store, error) {
	s, err := newStore(dir, "sets", keysMax)
	if err != nil {
		return nil, err
	}
	d := &directory{store: s}
	s.backend = d
	if err := d.load(); err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	s.spare.path = filepath.Join(s.root, "spare")
	s.spare.refill()
	return s, nil
}

// The Store makes every write itself, so it is never behind, and it has the only copy of each file.

func (*directory) refresh(string) error        { return nil }
func (*directory) refreshAll() error           { return nil }
func (*directory) fetchMissing(*Version) error { return nil }
func (*directory) canFetch(seal) bool          { return false }
func (*directory) fetch(seal) error            { return errors.ErrUnsupported }
func (*directory) close()                      {}

func (d *directory) raiseFence(set, lockName string, fence uint64) error {
	d.fencing.Lock()
	defer d.fencing.Unlock()
	path := filepath.Join(d.store.fencesDir(), stem(set), stem(lockName)+".fence")
	highest := fenceRecord{Set: set, Lock: lockName}
	if err := loadJSON(path, &highest); err != nil {
		return err
	}
	switch {
	case highest.Set != set || highest.Lock != lockName:
		return damaged(path, "it is another set's fence, or another lock's")
	case fence < highest.Fence:
		return &StaleError{Lock: lockName, Fence: fence, Highest: highest.Fence}
	case fence == highest.Fence:
		return nil
	}
	return d.store.saveJSON(path, fenceRecord{Set: set, Lock: lockName, Fence: fence})
}

// A directoryWrite is a transaction that commits by renaming or removing the record's file.
type directoryWrite struct{ draft *draft }

func (*directory) begin(d *draft) transaction { return directoryWrite{d} }

func (directoryWrite) run(_ context.Context, attempt func() error) error { return attempt() }

func (directoryWrite) end() {}

func (w directoryWrite) commit(_ context.Context, r *record) error {
	var err error
	if r == nil {
		err = w.removeRecord()
	} else {
		err = w.replaceRecord(r)
	}
	// If the disk has not confirmed the change, a crash may bring back the version that
	// was current. So its files are let go only after a success.
	if err == nil && w.draft.current != nil {
		w.draft.current.Release()
	}
	return err
}

// removeRecord turns the record into a mark, since readers may keep the set's files for a while.
func (w directoryWrite) removeRecord() error {
	s := w.draft.store
	path := s.path(recordFile(w.draft.name))
	mark := newFileName(w.draft.name, markExtension)
	err := os.Rename(path, s.path(mark))
	if err != nil {
		err = os.Remove(path) // A full disk may have no room even for a longer name.
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	w.draft.current.keepFile(mark)
	err = syncDir(s.dir)
	s.uninstall(w.draft.name)
	return err
}

func (w directoryWrite) replaceRecord(r *record) error {
	s := w.draft.store
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	written, err := w.draft.files.write("new", r.format(), text)
	if err != nil {
		return err
	}
	// The new files' names must reach the disk before the record that lists them.
	if err := syncDir(s.dir); err != nil {
		return err
	}
	if err := os.Rename(s.path(written.File), s.path(recordFile(w.draft.name))); err != nil {
		return err
	}
	err = syncDir(s.dir)
	s.install(*r, nil)
	return err
}
