package table

import (
	"math"
	"slices"

	"github.com/setmeet/setmeet/internal/ids"
)

// A directory finds cells in an ascending list of them. If the cells are spread evenly, it
// has only one or two to compare. Otherwise it falls back on a binary search.
type directory struct {
	set     []uint64
	first   uint64
	stretch uint64   // spreads the cells over all 64 bits
	starts  []uint32 // of each bucket in set
}

// index makes d the directory of a list that is not empty.
func (d *directory) index(set []uint64, buckets int) {
	d.set = set
	d.first = set[0]
	d.stretch = math.MaxUint64 / (set[len(set)-1] - set[0] + 1)
	d.starts = append(d.starts[:0], make([]uint32, buckets+1)...)
	for _, cell := range set {
		d.starts[d.bucket(cell)+1]++
	}
	var total uint32
	for i, n := range d.starts {
		total += n
		d.starts[i] = total
	}
}

// bucket is arbitrary for a cell beyond the list's ends.
func (d *directory) bucket(cell uint64) uint64 {
	return ids.Scale((cell-d.first)*d.stretch, uint64(len(d.starts)-1))
}

// locate sets ranks[i] to where cells[i] is in the list, if it is there, and otherwise to any rank.
// No loop but the last has a branch on memory, so their cache misses overlap.
func (d *directory) locate(ranks []uint32, cells []uint64) {
	set, last := d.set, uint32(len(d.set)-1)
	for i, cell := range cells {
		ranks[i] = min(d.starts[d.bucket(cell)], last)
	}
	for range 2 {
		for i, cell := range cells {
			ranks[i] = min(ranks[i]+uint32(bit(set[ranks[i]] < cell)), last)
		}
	}
	for i, cell := range cells {
		if at := ranks[i]; set[at] < cell {
			further, _ := slices.BinarySearch(set[at:max(at, d.starts[d.bucket(cell)+1])], cell)
			ranks[i] = min(at+uint32(further), last)
		}
	}
}

// bit returns 1 for true, in a form that compiles to no branch.
func bit(on bool) int {
	if on {
		return 1
	}
	return 0
}
