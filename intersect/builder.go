package intersect

import (
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
)

// NewSet returns the Set of the elements, hashing them on every core. They may
// come in any order and repeat, and the iterator may reuse its buffer.
func NewSet(elements iter.Seq[[]byte]) (*Set, error) {
	var b Builder
	batches := newBatcher(func(batch *batch) { b.Add(batch.elements...) }, func(*batch) error { return b.check() })
	for element := range elements {
		if batches.add(element) != nil {
			break
		}
	}
	if err := batches.wait(); err != nil {
		return nil, err
	}
	return b.Set()
}

// A Builder makes a Set for callers that produce elements on several goroutines.
// The zero value is ready to use.
type Builder struct {
	mu    sync.Mutex
	room  []ids.ID // space for the Set's header, then the ids so far
	added int64
}

// Grow makes room for n more elements. With a good guess, the Set is sorted
// where it was gathered and is never copied.
func (b *Builder) Grow(n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.grow(min(n, MaxLen))
}

func (b *Builder) grow(n int) {
	if b.room == nil {
		b.room = make([]ids.ID, headerIDs, headerIDs+n)
	}
	b.room = slices.Grow(b.room, n)
}

// Add hashes elements on the calling goroutine. Many may call it at once.
func (b *Builder) Add(elements ...[]byte) {
	hashInBatches(elements, func(batch []ids.ID) {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.added += int64(len(batch)); b.added <= MaxLen {
			b.grow(len(batch))
			b.room = append(b.room, batch...)
		}
	})
}

// Set returns the Set of all that was added, and leaves the Builder empty.
func (b *Builder) Set() (*Set, error) {
	if err := b.check(); err != nil {
		return nil, err
	}
	b.Grow(0)
	room := b.room
	b.room, b.added = nil, 0
	return seal(room), nil
}

func (b *Builder) check() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.added > MaxLen {
		return fmt.Errorf("a set may have at most %d elements", MaxLen)
	}
	return nil
}

// A batch is a run of elements, copied out of their producer's buffer.
type batch struct {
	arena    []byte
	elements [][]byte
	indexes  []int
}

// A batcher takes elements one at a time, and has batches of them worked on by
// every core and then drained in order.
type batcher struct{ *parallel.Pipeline[batch] }

func newBatcher(work func(*batch), drain func(*batch) error) batcher {
	return batcher{parallel.NewPipeline(work, func(b *batch) error {
		err := drain(b)
		b.arena, b.elements = b.arena[:0], b.elements[:0]
		return err
	})}
}

func (p batcher) add(element []byte) error {
	b := p.Batch()
	// When the arena moves, the earlier elements still point at good bytes.
	b.arena = append(b.arena, element...)
	// Clipped, so that a callback that appends to one cannot overwrite the next.
	b.elements = append(b.elements, slices.Clip(b.arena[len(b.arena)-len(element):]))
	if len(b.elements) < 4096 && len(b.arena) < 1<<18 {
		return nil
	}
	return p.Submit()
}

func (p batcher) wait() error {
	_ = p.Submit() // Wait returns the same error
	return p.Wait()
}
