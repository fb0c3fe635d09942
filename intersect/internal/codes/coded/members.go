package coded

import (
	"slices"

	"github.com/setmeet/setmeet/internal/ids"
)

// Members are the ids of a view, less a few. A coded table drops only a few, and this
// spares a copy of all the others.
type Members struct {
	All     ids.View
	Dropped []uint32 // ascending indexes in All
}

// Len returns how many are left.
func (m *Members) Len() int { return m.All.Len() - len(m.Dropped) }

// seek returns the index of the first id at or beyond a cell, in a table of so many.
func (m *Members) seek(cell, cells uint64) int {
	n := m.All.Len()
	if cell >= cells || n == 0 {
		return n
	}
	cellAt := func(i int) uint64 { return ids.Scale(m.All.At(i).Hi(), cells) }
	// Ids are uniform, so each interpolation takes the square root of the error.
	density := float64(n) / float64(cells)
	near := min(int(float64(cell)*density), n-1)
	for range 2 {
		off := (float64(cell) - float64(cellAt(near))) * density
		near = int(min(max(float64(near)+off, 0), float64(n-1)))
	}
	return ids.Gallop(n, near, func(i int) bool { return cellAt(i) >= cell })
}

// occupied returns the cells from lo up to hi that hold a member, in buffer if they fit.
func (m *Members) occupied(buffer []uint64, lo, hi, cells uint64) []uint64 {
	first, end := m.seek(lo, cells), m.seek(hi, cells)
	buffer = slices.Grow(buffer[:0], end-first)
	skip, _ := slices.BinarySearch(m.Dropped, uint32(first))
	for ; first < end; skip++ {
		stop := end
		if skip < len(m.Dropped) {
			stop = min(int(m.Dropped[skip]), end)
		}
		before := uint64(MaxCells)
		if len(buffer) > 0 {
			before = buffer[len(buffer)-1]
		}
		buffer = m.All.AppendCells(buffer, first, stop, cells, before)
		first = stop + 1
	}
	return buffer
}

// indexes appends those of the ids in a cell, dropped or not.
func (m *Members) indexes(dst []uint32, cell, cells uint64) []uint32 {
	for i := m.seek(cell, cells); i < m.All.Len() && ids.Scale(m.All.At(i).Hi(), cells) == cell; i++ {
		dst = append(dst, uint32(i))
	}
	return dst
}

// without returns the members less those at some more indexes.
func (m *Members) without(parts [][]uint32) Members {
	dropped := slices.Concat(append(parts, m.Dropped)...)
	slices.Sort(dropped)
	return Members{m.All, slices.Compact(dropped)}
}
