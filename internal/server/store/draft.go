package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/intersect"
)

// A draft is one write to a set. Its files vanish with it unless it commits.
type draft struct {
	store *Store
	name  string
	files []*os.File
	keys  int // that it has had on the heap

	turn    chan struct{} // from lock on
	current *Version      // nil if there is no such set

	// In a cluster.
	condition Condition
	uploading *cluster.Upload
	hasTurn   bool
}

func (s *Store) begin(name string) (*draft, error) {
	return &draft{store: s, name: name}, CheckName(name)
}

func (d *draft) create(kind string) (*sealWriter, error) {
	name := stem(d.name) + "." + rand.Text() + "." + kind
	w, err := createSealed(d.store.path(name))
	if err == nil {
		d.files = append(d.files, w.file)
		d.store.hold([]string{name})
	}
	return w, err
}

func (d *draft) write(kind string, contents []byte) (seal, error) {
	w, err := d.create(kind)
	if err != nil {
		return seal{}, err
	}
	if _, err := w.Write(contents); err != nil {
		return seal{}, err
	}
	return w.close()
}

// attempt waits for the set's other writers, checks the condition, and writes. In a
// cluster it begins again if another replica has come first.
func (d *draft) attempt(ctx context.Context, condition Condition, write func() error) error {
	d.condition = condition
	for err := d.lock(ctx); ; err = d.takeTurn(ctx) {
		if err == nil {
			err = d.store.refresh(d.name)
		}
		if err != nil {
			return err
		}
		if d.current != nil {
			d.current.Release()
		}
		d.current = d.store.current(d.name) // the condition decides whether it must exist
		if err = condition(d.current); err == nil {
			err = write()
		}
		if !errors.Is(err, errOvertaken) {
			return err
		}
	}
}

func (d *draft) lock(ctx context.Context) error {
	s := d.store
	// Without a quorum the waiters fail together, and not each in its turn.
	var checks <-chan time.Time
	if s.shared != nil {
		checks = time.Tick(time.Second)
	}
	for d.turn == nil {
		s.mu.Lock()
		busy := s.writing[d.name]
		if busy == nil {
			d.turn = make(chan struct{})
			s.writing[d.name] = d.turn
		}
		s.mu.Unlock()
		if busy != nil {
			select {
			case <-busy:
			case <-checks:
				if err := s.shared.Sync(); err != nil {
					return err
				}
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	}
	return nil
}

// prepared completes a record with its set's file.
func (d *draft) prepared(info Info, set *intersect.Set, segments []segment) (r record, err error) {
	info.Name, info.Count, d.keys = d.name, set.Len(), set.Len()
	r = record{Info: info, Segments: segments}
	r.IDs, err = d.write("ids", set.Bytes())
	return r, err
}

// commit swaps the record. It needs the lock.
func (d *draft) commit(ctx context.Context, r *record) error {
	s := d.store
	r.Tag, r.Modified = rand.Text(), time.Now().UTC().Truncate(time.Second)
	if r.measure(); s.shared != nil {
		return d.publish(ctx, r)
	}
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	written, err := d.write("new", text)
	if err != nil {
		return err
	}
	// The new files' names must reach the disk before the record that lists them.
	if err := syncDir(s.dir); err != nil {
		return err
	}
	if err := os.Rename(s.path(written.File), s.path(recordFile(d.name))); err != nil {
		return err
	}
	err = syncDir(s.dir)
	s.install(*r, stampOf(s.path(r.IDs.File)), nil) // just written, so as good as checked
	return d.retire(err)
}

// retire lets go of the version that was current. If the disk has not confirmed
// the change, a crash may bring that version back, so its files must stay.
func (d *draft) retire(unconfirmed error) error {
	if d.current != nil && unconfirmed == nil {
		d.current.Release()
	}
	return unconfirmed
}

func (d *draft) end() {
	d.endShared()
	if d.turn != nil {
		d.store.mu.Lock()
		delete(d.store.writing, d.name)
		d.store.mu.Unlock()
		close(d.turn)
	}
	if d.current != nil {
		d.current.Release()
	}
	for _, file := range d.files {
		_ = file.Close() // it is either closed already or of no use
		d.store.drop([]string{filepath.Base(file.Name())})
	}
	if d.keys >= 1<<22 {
		debug.FreeOSMemory() // or the ids would be resident twice, once a session maps them
	}
}
