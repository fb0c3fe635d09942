// Package table is Kurtz and Manber's bit table, sent as the list of its set
// cells. A table never rejects an id that was put in it.
package table

import (
	"math"
	"math/bits"
	"slices"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/wire"
)

// MaxCells bounds a table's size.
const MaxCells = 1 << 62

// A Layout maps ids to cells.
type Layout struct {
	Cells uint64
	Seed  ids.Seed
	// Ordered takes the cell from the id's own top bits, unhashed. Then nothing
	// needs sorting or keeping, and a large set finds a small table's ids by search.
	Ordered bool
}

func (l *Layout) cell(id *ids.ID) uint64 {
	if l.Ordered {
		return ids.Scale(id.Hi(), l.Cells)
	}
	return ids.Scale(l.Seed.Hash(id), l.Cells)
}

// CellsFor returns the size at which a table of n ids passes about one stranger in 2^r.
func CellsFor(n, r int) uint64 {
	if bits.Len(uint(n))+r > 62 {
		return MaxCells
	}
	return max(uint64(n)<<r, 1)
}

// A Table is what both sides know of one that has crossed.
type Table struct {
	Layout
	Count int // of its set cells
}

// PassRate is the chance that the table passes a stranger.
func (t *Table) PassRate() float64 { return float64(t.Count) / float64(t.Cells) }

// HitRate is the chance that a stranger's cell is hit by one of n other ids.
func (t *Table) HitRate(n int) float64 { return -math.Expm1(-float64(n) / float64(t.Cells)) }

// Sent is a table on its sender's side, which hits may yet answer.
type Sent struct {
	Table
	members ids.View
	set     []uint64 // the cells, unless it is ordered
	ranks   []int    // if it is, how many cells are set before each part of the members
}

// Write writes the table of the ids in v: its size and its cells. Both sides know the
// rest of the layout from the step and the message's number.
func Write(w *wire.Writer, v ids.View, layout Layout) *Sent {
	t := &Sent{Table: Table{Layout: layout}, members: v}
	w.Uint(t.Cells)
	if t.Ordered {
		t.writeOrdered(w)
		return t
	}
	t.set = v.SortedHashes(t.Seed)
	for i, hash := range t.set {
		t.set[i] = ids.Scale(hash, t.Cells)
	}
	t.set = slices.Compact(t.set)
	t.Count = len(t.set)
	w.Subset(t.set, t.Cells)
	return t
}

// Received is a table on its receiver's side.
type Received struct {
	Table
	Hits ids.Bitmap // the set cells, by rank, that one of this side's ids lies in
}

// Read reads a table of at most `most` set cells, and returns the ids of v that lie in one.
func Read(r *wire.Reader, v ids.View, seed ids.Seed, ordered bool, most int) (t *Received, passed ids.View) {
	layout := Layout{r.Uint("a table size", 1, MaxCells), seed, ordered}
	cells := r.BeginSubset("a table's count", layout.Cells, most)
	t = &Received{Table{layout, cells.Count}, ids.NewBitmap(cells.Count)}
	if ordered {
		return t, t.readOrdered(cells, v)
	}
	return t, layout.probe(cells.Rest(), v, t.Hits)
}
