package table

import (
	"math/bits"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/wire"
)

// WriteHits answers a table with the entries that were hit. That is a filter
// in the other direction for at most a bit a key, since the table already paid
// to name the cells. Whichever are fewer are listed, the hits or the misses.
func (t *Received) WriteHits(w *wire.Writer) {
	count, flip := t.Hits.Count(), uint64(0)
	if 2*count > t.Count {
		count, flip = t.Count-count, ^flip
	}
	w.Bool(flip != 0)
	out := w.BeginSubset(count, uint64(t.Count))
	listed := make([]uint64, 0, min(count, partSize)+64)
	for i, word := range t.Hits {
		for word = (word ^ flip) & (1<<min(t.Count-64*i, 64) - 1); word != 0; word &= word - 1 {
			listed = append(listed, uint64(64*i+bits.TrailingZeros64(word)))
		}
		if len(listed) >= partSize || i == len(t.Hits)-1 {
			out.Add(listed)
			listed = listed[:0]
		}
	}
	w.Align()
}

// ReadHits reads the answer to the table, and returns its ids whose cell was hit.
// It uses the table up.
func (t *Sent) ReadHits(r *wire.Reader) ids.View {
	listsMisses := r.Bool("a kind of hits")
	hits := ids.NewBitmap(t.Count)
	in := r.BeginSubset("a count of hits", uint64(t.Count), t.Count)
	for listed := make([]uint64, min(in.Count, partSize)); len(listed) > 0; {
		listed = in.Next(listed)
		for _, rank := range listed {
			hits.Mark(int(rank))
		}
	}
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
