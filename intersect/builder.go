package intersect

import (
	"iter"
	"runtime"
	"sync"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
)

// NewSet returns the Set of the elements, hashing them on every core. They may
// come in any order and repeat, and the iterator may reuse its buffer.
func NewSet(elements iter.Seq[[]byte]) (*Set, error) {
	var b Builder
	batches := parallel.NewBatcher(func(run *parallel.Batch) { b.Add(run.Elements...) }, func(*parallel.Batch) error { return b.check() })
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
	mu sync.Mutex
	// The ids so far, after space for the Set's header. A chunk never moves, so Add
	// hashes straight into it, outside the lock.
	chunks [][]ids.ID
	added  int64
}

// Grow makes room for n more elements. With a good guess before the first Add, the
// Set is sorted where it was gathered and is never copied.
func (b *Builder) Grow(n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.grow(min(n, MaxLen), 0)
}

// grow returns the last chunk, which has room for n. A new one has room for at least ifNew.
func (b *Builder) grow(n, ifNew int) *[]ids.ID {
	if b.chunks == nil {
		b.chunks = [][]ids.ID{ids.Large[ids.ID](headerIDs + max(n, ifNew))[:headerIDs]}
	}
	if last := b.chunks[len(b.chunks)-1]; cap(last)-len(last) < n {
		b.chunks = append(b.chunks, make([]ids.ID, 0, max(n, ifNew)))
	}
	return &b.chunks[len(b.chunks)-1]
}

// Add hashes elements on the calling goroutine. Many may call it at once. Elements
// are numbered from 0 as they are added, and it returns the number of the first.
func (b *Builder) Add(elements ...[]byte) (first int) {
	room, first := b.reserve(len(elements))
	ids.OfEach(room, elements[:len(room)])
	return first
}

func (b *Builder) reserve(n int) (room []ids.ID, first int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.added += int64(n)
	if b.added > MaxLen {
		return nil, 0
	}
	chunk := b.grow(n, min(int(b.added), chunkMax))
	*chunk = (*chunk)[:len(*chunk)+n]
	return (*chunk)[len(*chunk)-n:], int(b.added) - n
}

// chunkMax bounds the room that a Builder takes ahead of need, in ids.
const chunkMax = 1 << 20

// Set returns the Set of all that was added, and leaves the Builder empty. Every Add must have returned.
func (b *Builder) Set() (*Set, error) {
	room, err := b.take()
	if err != nil {
		return nil, err
	}
	return seal(room, ids.Sort(room[headerIDs:])), nil
}

// SetInOrder is Set for a caller that will ask about every element again. For four more
// bytes each, it also returns their indexes in the Set, by the numbers that Add gave them.
func (b *Builder) SetInOrder() (set *Set, indexes []uint32, err error) {
	gathered := len(b.chunks) > 1
	room, err := b.take()
	if err != nil {
		return nil, nil, err
	}
	if gathered && len(room) > 4*chunkMax {
		runtime.GC() // so that the indexes take the chunks' place
	}
	sorted, indexes := ids.SortIndexed(room[headerIDs:])
	return seal(room, sorted), indexes, nil
}

// take returns the chunks as one.
func (b *Builder) take() ([]ids.ID, error) {
	if err := b.check(); err != nil {
		return nil, err
	}
	b.Grow(0)
	chunks := b.chunks
	b.chunks = nil
	b.added = 0
	if len(chunks) == 1 {
		return chunks[0], nil
	}
	starts := make([]int, len(chunks)+1)
	for i, chunk := range chunks {
		starts[i+1] = starts[i] + len(chunk)
	}
	room := ids.Large[ids.ID](starts[len(chunks)])
	parallel.Each(len(chunks), func(_ *struct{}, i int) { copy(room[starts[i]:], chunks[i]) })
	return room, nil
}

func (b *Builder) check() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.added > MaxLen {
		return errTooLarge
	}
	return nil
}
