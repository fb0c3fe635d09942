package table

import (
	"math/bits"
	"sync/atomic"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
)

// batchSize is how many ids are taken through each stage of a search together.
const batchSize = 256

// Select returns the ids of v that lie in the given ascending cells of a layout that is not ordered.
func (l *Layout) Select(set []uint64, v ids.View) ids.View { return l.probe(set, v, nil) }

// probe is Select, and marks in hits, if there are any, the entries of set that it finds.
func (l *Layout) probe(set []uint64, v ids.View, hits ids.Bitmap) ids.View {
	if len(set) == 0 {
		return ids.View{}
	}
	// A sieve on the cells' top bits turns most strangers away.
	shift := max(0, bits.Len64(l.Cells)-bits.Len(uint(max(4*len(set), min(64*len(set), v.Len(), 1<<22))))) & 63
	sieve := ids.NewBitmap(int(l.Cells>>shift) + 1)
	for _, cell := range set {
		sieve.Mark(int(cell >> shift))
	}
	var d directory
	d.index(set, len(set))

	marks := ids.NewBitmap(v.Len())
	parallel.Spans(v.Len(), func(_ *struct{}, first, end int) {
		var cells [batchSize]uint64
		var indexes, ranks [batchSize]uint32
		for ; first < end; first += batchSize {
			n := 0
			for i, hash := range v.Hashes(cells[:min(batchSize, end-first)], first, l.Seed) {
				cell := ids.Scale(hash, l.Cells)
				cells[n] = cell
				indexes[n] = uint32(first + i)
				n += bit(sieve.Has(int(cell >> shift)))
			}
			d.locate(ranks[:], cells[:n])
			for i, rank := range ranks[:n] {
				if set[rank] == cells[i] && marks.Mark(int(indexes[i])) && hits != nil {
					atomic.OrUint64(&hits[rank>>6], 1<<(rank&63))
				}
			}
		}
	})
	return v.Marked(marks)
}
