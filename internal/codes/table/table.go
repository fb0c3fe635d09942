// Package table is Kurtz and Manber's bit table, kept and sent as the list of
// its set cells. A table never rejects an id that was put in it.
package table

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/wire"
)

// MaxCells bounds a table's size.
const MaxCells = 1 << 62

// A Layout maps ids to cells.
type Layout struct {
	Cells uint64
	Seed  ids.Seed
	// Ordered takes the cell from the id's own top bits, unhashed. Then nothing
	// needs sorting, and a large set finds a small table's ids by search.
	Ordered bool
}

func (l *Layout) cell(id *ids.ID) uint64 {
	if l.Ordered {
		return ids.Scale(id.Hi(), l.Cells)
	}
	return ids.Scale(l.Seed.Hash(id), l.Cells)
}

// A Table is a layout and its set cells, in ascending order.
type Table struct {
	Layout
	Set []uint64
}

// CellsFor returns the size at which a table of n ids passes about one stranger in 2^r.
func CellsFor(n, r int) uint64 {
	if bits.Len(uint(n))+r > 62 {
		return MaxCells
	}
	return max(uint64(n)<<r, 1)
}

// Build returns the table of the ids in v.
func Build(v ids.View, layout Layout) *Table {
	set := make([]uint64, v.Len())
	parallel.Spans(len(set), func(_ *struct{}, lo, hi int) {
		for i := lo; i < hi; i++ {
			set[i] = layout.cell(v.At(i))
		}
	})
	if !layout.Ordered {
		slices.Sort(set)
	}
	return &Table{layout, slices.Compact(set)}
}

// PassRate is the chance that the table passes a stranger.
func (t *Table) PassRate() float64 { return float64(len(t.Set)) / float64(t.Cells) }

// Write writes the table's size and cells. The rest of the layout is context.
func (t *Table) Write(w *wire.Writer) {
	w.Uint(t.Cells)
	w.Subset(t.Set, t.Cells)
}

// Read reads a table of at most `most` set cells.
func Read(r *wire.Reader, seed ids.Seed, ordered bool, most int) *Table {
	cells := r.Uint("a table size", 1, MaxCells)
	return &Table{Layout{cells, seed, ordered}, r.Subset("a table's count", cells, most)}
}

// Filter returns the ids of v that lie in a set cell, and marks which entries
// of t.Set they hit.
func (t *Table) Filter(v ids.View) (passed ids.View, hits ids.Bitmap) {
	hits = ids.NewBitmap(len(t.Set))
	if t.Ordered {
		return t.merge(v, hits), hits
	}
	find := t.finder()
	return v.Keep(func(id *ids.ID) bool {
		i, ok := find(t.Seed.Hash(id))
		if ok {
			atomic.OrUint64(&hits[i>>6], 1<<(i&63))
		}
		return ok
	}), hits
}

// merge takes O(n log(m/n)) for n cells and m ids, plus the ids that pass.
func (t *Table) merge(v ids.View, hits ids.Bitmap) ids.View {
	passed := make([]uint32, 0, min(len(t.Set), v.Len()))
	i, n := 0, v.Len()
	for c, cell := range t.Set {
		if i < n && t.cell(v.At(i)) < cell {
			i = ids.Gallop(n, i+1, func(j int) bool { return t.cell(v.At(j)) >= cell })
		}
		for ; i < n && t.cell(v.At(i)) == cell; i++ {
			passed = append(passed, uint32(i))
			hits.Mark(c)
		}
	}
	return v.Pick(passed)
}

// finder returns a search of t.Set for the cell of a hash. A directory on the
// top bits leaves an honest table a cell or two to compare, and a lopsided one
// a binary search.
func (t *Table) finder() func(hash uint64) (int, bool) {
	// A sparse directory turns most strangers away without a comparison.
	width := bits.Len(uint(min(8*len(t.Set), max(len(t.Set), 1<<16))))
	shift := uint(max(0, bits.Len64(t.Cells)-width))
	starts := make([]uint32, t.Cells>>shift+2)
	for _, cell := range t.Set {
		starts[cell>>shift+1]++
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	return func(hash uint64) (int, bool) {
		cell := ids.Scale(hash, t.Cells)
		lo, hi := starts[cell>>shift], starts[cell>>shift+1]
		if lo == hi {
			return 0, false
		}
		i, ok := slices.BinarySearch(t.Set[lo:hi], cell)
		return int(lo) + i, ok
	}
}
