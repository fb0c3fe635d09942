package intersect

import (
	"iter"
	"slices"
	"sync"

	"github.com/setmeet/setmeet/internal/batch"
	"github.com/setmeet/setmeet/internal/ids"
)

// NewSet returns the Set of the elements, hashing them on every core. They may
// come in any order and repeat, and the iterator may reuse its buffer.
func NewSet(elements iter.Seq[[]byte]) (*Set, error) {
	var b Builder
	batches := batch.New(func(run *batch.Batch) { b.Add(run.Elements...) }, func(*batch.Batch) error { return b.check() })
	for element := range elements {
		if batches.Add(element) != nil {
			break
		}
	}
	if err := batches.Wait(); err != nil {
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
	hashInBatches(elements, func(hashed []ids.ID) {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.added += int64(len(hashed)); b.added <= MaxLen {
			b.grow(len(hashed))
			b.room = append(b.room, hashed...)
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
	return seal(room, ids.Sort(room[headerIDs:])), nil
}

// SetInOrder is Set for a caller that will want every element's index. For 16 more
// bytes an element, indexes gives them in the order added without hashing again.
func (b *Builder) SetInOrder() (set *Set, indexes func() []int, err error) {
	b.Grow(0)
	order := slices.Clone(b.room[headerIDs:])
	set, err = b.Set()
	return set, func() []int {
		at := make([]int, len(order))
		for first := 0; first < len(order); first += hashBatch {
			ids.Locate(set.sorted, order[first:min(first+hashBatch, len(order))], at[first:])
		}
		return at
	}, err
}

func (b *Builder) check() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.added > MaxLen {
		return errTooLarge
	}
	return nil
}
