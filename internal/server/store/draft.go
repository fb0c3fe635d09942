package store

import (
	"context"
	"crypto/rand"
	"runtime/debug"
	"time"

	"github.com/setmeet/setmeet/intersect"
)

// freeMemoryKeysMin is the size of a write after which its memory goes back to the system at
// once. Otherwise the ids would be resident twice when a session maps their file.
const freeMemoryKeysMin = 1 << 22

// A draft is one write to a set. Its files vanish with it unless it commits.
type draft struct {
	store       *Store
	name        string
	condition   Condition
	transaction transaction

	// files are those that the draft has made.
	files newFiles
	// heapKeys is the most ids that it has had in memory.
	heapKeys int64

	// done is closed when the draft ends. It is nil until the draft is the set's only writer.
	done chan struct{}
	// current is the version that the draft would replace, or nil if there is no such set.
	current *Version
}

// newDraft begins a write. The caller must end it.
func (s *Store) newDraft(name string, condition Condition) (*draft, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	d := &draft{store: s, name: name, condition: condition, files: newFiles{store: s, name: name}}
	d.transaction = s.backend.begin(d)
	return d, nil
}

// reserveHeap waits until there is room in memory for a number of the draft's ids.
func (d *draft) reserveHeap(ctx context.Context, count int64) (release func(), err error) {
	d.heapKeys = max(d.heapKeys, count)
	return d.store.reserveHeap(ctx, count)
}

// apply waits for the set's other writers, asks the condition, and calls write. In a cluster
// it asks and calls again whenever another replica has come first.
func (d *draft) apply(ctx context.Context, write func() error) error {
	if err := d.waitForOtherWriters(ctx); err != nil {
		return err
	}
	return d.transaction.run(ctx, func() error {
		if err := d.store.backend.refresh(d.name); err != nil {
			return err
		}
		if d.current != nil {
			d.current.Release()
		}
		d.current = d.store.acquire(d.name)
		if err := d.condition(d.current); err != nil {
			return err
		}
		return write()
	})
}

// waitForOtherWriters returns once the draft is this server's only writer of the set.
func (d *draft) waitForOtherWriters(ctx context.Context) error {
	checks := time.Tick(time.Second)
	for {
		other := d.tryToBeWriter()
		if other == nil {
			return nil
		}
		select {
		case <-other:
		case <-checks:
			// If a cluster has no quorum, the waiters fail together, and not one after another.
			if err := d.store.backend.refresh(d.name); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// tryToBeWriter returns nil if it succeeds, and otherwise the present writer's done.
func (d *draft) tryToBeWriter() <-chan struct{} {
	s := d.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if other := s.writing[d.name]; other != nil {
		return other
	}
	d.done = make(chan struct{})
	s.writing[d.name] = d.done
	return nil
}

// newRecord writes a set's ids to a file, and returns a record of them and the segments.
func (d *draft) newRecord(info Info, set *intersect.Set, segments []segment) (record, error) {
	info.Name = d.name
	info.Count = set.Len()
	written, err := d.files.write("ids", firstFormat, set.Bytes())
	return record{Info: info, IDs: written, Segments: segments}, err
}

// commit makes a record the set's next version. It is called from within apply.
func (d *draft) commit(ctx context.Context, r *record) error {
	r.Tag = rand.Text()
	r.Modified = time.Now().UTC().Truncate(time.Second)
	r.estimateKeyBytes()
	return d.transaction.commit(ctx, r)
}

// end lets the next writer in, and removes those of the draft's files that no version lists.
func (d *draft) end() {
	d.transaction.end()
	if d.done != nil {
		d.store.mu.Lock()
		delete(d.store.writing, d.name)
		d.store.mu.Unlock()
		close(d.done)
	}
	if d.current != nil {
		d.current.Release()
	}
	d.files.drop()
	if d.heapKeys >= freeMemoryKeysMin {
		debug.FreeOSMemory()
	}
}
