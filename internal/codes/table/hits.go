package table

import (
	"math"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/wire"
)

// HitRate is the chance that a stranger's cell is hit by one of n other ids.
func (t *Table) HitRate(n int) float64 { return -math.Expm1(-float64(n) / float64(t.Cells)) }

// WriteHits answers a table with the entries that Filter hit. That is a filter
// in the other direction for at most a bit a key, since the table already paid
// to name the cells. Whichever are fewer are listed, the hits or the misses.
func (t *Table) WriteHits(w *wire.Writer, hits ids.Bitmap) {
	n, count := len(t.Set), hits.Count()
	listMisses := 2*count > n
	listed := make([]uint64, 0, min(count, n-count))
	for i := range n {
		if hits.Has(i) != listMisses {
			listed = append(listed, uint64(i))
		}
	}
	w.Bool(listMisses)
	w.Subset(listed, uint64(n))
}

// ReadHits reads the answer to t, and returns the table of the cells that were hit.
func (t *Table) ReadHits(r *wire.Reader) *Table {
	listsMisses := r.Bool("a kind of hits")
	listed := r.Subset("a count of hits", uint64(len(t.Set)), len(t.Set))
	count := len(listed)
	if listsMisses {
		count = len(t.Set) - count
	}
	set := make([]uint64, 0, count)
	for i, cell := range t.Set {
		isListed := len(listed) > 0 && listed[0] == uint64(i)
		if isListed {
			listed = listed[1:]
		}
		if isListed != listsMisses {
			set = append(set, cell)
		}
	}
	return &Table{t.Layout, set}
}
