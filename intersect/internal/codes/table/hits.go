package table

import (
	"slices"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/wire"
)

// WriteHits answers a table with the entries that were hit. That is a filter
// in the other direction for at most a bit a key, since the table already paid
// to name the cells. Whichever are fewer are listed, the hits or the misses.
func (t *Received) WriteHits(w *wire.Writer) {
	listsMisses := 2*t.Hits.Count() > t.Count
	w.Bool(listsMisses)
	listed := t.Hits
	if listsMisses {
		listed = slices.Clone(listed).Inverted()
		listed[len(listed)-1] &= 1<<(t.Count-64*(len(listed)-1)) - 1
	}
	w.Marks(listed, t.Count)
}

// ReadHits reads the answer to the table, and returns its ids whose cell was hit.
// It uses the table up.
func (t *Sent) ReadHits(r *wire.Reader) ids.View {
	listsMisses := r.Bool("a kind of hits")
	hits := ids.Bitmap(r.Marks("a count of hits", t.Count))
	if listsMisses {
		hits.Inverted()
	}
	if t.Ordered {
		return t.hitOrdered(hits)
	}
	n := 0
	for rank, cell := range t.set {
		t.set[n] = cell
		n += bit(hits.Has(rank))
	}
	return t.Select(t.set[:n], t.members)
}
