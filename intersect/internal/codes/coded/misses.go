package coded

import (
	"slices"

	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/wire"
)

// Missed returns how many cells of a proven table hold none of the receiver's ids.
func (t *Table) Missed() (n int) {
	for i := range t.shards {
		n += len(t.shards[i].missed)
	}
	return n
}

// WriteMisses answers a proven table with those cells, by their ranks. That is a filter in the other direction.
func (t *Table) WriteMisses(w *wire.Writer) {
	ranks := make([]uint64, 0, t.Missed())
	var before uint64
	for i := range t.shards {
		for _, rank := range t.shards[i].missed {
			ranks = append(ranks, before+rank)
		}
		before += uint64(t.shards[i].occupied)
	}
	w.Subset(ranks, before)
}

// ReadMisses reads the answer to the table, and returns the members whose cell was not missed.
func (t *Table) ReadMisses(r *wire.Reader) (passed Members) {
	starts := make([]uint64, len(t.shards)+1)
	for i := range t.shards {
		starts[i+1] = starts[i] + uint64(t.shards[i].occupied)
	}
	occupied := starts[len(t.shards)]
	ranks := r.Subset("a count of misses", occupied, int(occupied))
	strangers := make([][]uint32, len(t.shards))
	parallel.Each(len(t.shards), func(cells *[]uint64, i int) {
		first, _ := slices.BinarySearch(ranks, starts[i])
		end, _ := slices.BinarySearch(ranks, starts[i+1])
		if first == end {
			return
		}
		lo, hi := part(t.Cells(), len(t.shards), i)
		*cells = t.members.occupied(*cells, lo, hi, t.Cells())
		for _, rank := range ranks[first:end] {
			strangers[i] = t.members.indexes(strangers[i], (*cells)[rank-starts[i]], t.Cells())
		}
	})
	return t.members.without(strangers)
}
