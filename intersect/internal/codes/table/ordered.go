package table

import (
	"slices"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/wire"
)

// An ordered table is never held whole: its cells are made, sent and matched a part
// at a time, so both sides and the link work at once. Two parts share no word of a bitmap.
const partSize = 1 << 13

// cellsOf returns the cells of v's ids from lo to hi, in buffer if they fit.
func (l *Layout) cellsOf(v *ids.View, lo, hi int, buffer []uint64) []uint64 {
	return v.Scaled(slices.Grow(buffer[:0], hi-lo)[:hi-lo], lo, l.Cells)
}

// partOf returns the cells of a part of the members, and the cell before them.
func (t *Sent) partOf(p int, buffer []uint64) (cells []uint64, before uint64) {
	before = MaxCells
	if p > 0 {
		before = t.cell(t.members.At(p*partSize - 1))
	}
	return t.cellsOf(&t.members, p*partSize, min((p+1)*partSize, t.members.Len()), buffer), before
}

// newIn returns the distinct cells that a part adds to the table.
func (t *Sent) newIn(p int, buffer []uint64) []uint64 {
	cells, before := t.partOf(p, buffer)
	n := 0
	for _, cell := range cells {
		cells[n] = cell
		n, before = n+bit(cell != before), cell
	}
	return cells[:n]
}

func (t *Sent) writeOrdered(w *wire.Writer) {
	t.ranks = make([]int, (t.members.Len()+partSize-1)/partSize)
	parallel.Each(len(t.ranks), func(cells *[]uint64, p int) {
		*cells = t.newIn(p, *cells)
		t.ranks[p] = len(*cells)
	})
	for p, n := range t.ranks {
		t.ranks[p], t.Count = t.Count, t.Count+n
	}
	out := w.BeginSubset(t.Count, t.Cells)
	var cells []uint64
	for p := 0; p < len(t.ranks) && w.Err() == nil; p++ {
		cells = t.newIn(p, cells)
		out.Add(cells)
	}
	w.Align()
}

// hitOrdered returns the members whose cell was hit.
func (t *Sent) hitOrdered(hits ids.Bitmap) ids.View {
	marks := ids.NewBitmap(t.members.Len())
	parallel.Each(len(t.ranks), func(buffer *[]uint64, p int) {
		cells, before := t.partOf(p, *buffer)
		rank := t.ranks[p] - 1
		words := marks[p*partSize/64:]
		for i, cell := range cells {
			rank += bit(cell != before)
			before = cell
			words[i>>6] |= hits[rank>>6] >> (rank & 63) & 1 << (i & 63)
		}
		*buffer = cells
	})
	return t.members.Marked(marks)
}

// A match is a part of a received table, and the ids that lie in it.
type match struct {
	directory
	hits   ids.Bitmap
	passed []uint32
}

// readOrdered takes O(n log(m/n)) for n cells and m ids, plus the ids that pass.
func (t *Received) readOrdered(cells *wire.SubsetReader, v ids.View) ids.View {
	passed := make([]uint32, 0, min(v.Len(), t.Count+int(1.1*t.PassRate()*float64(v.Len()))+64))
	matches := parallel.NewPipeline(func(m *match) { t.match(m, &v) }, func(m *match) error {
		passed = append(passed, m.passed...)
		return nil
	})
	for rank := 0; rank < t.Count; rank += partSize {
		m := matches.Batch()
		n := min(partSize, t.Count-rank)
		m.set = cells.Next(slices.Grow(m.set[:0], n)[:n])
		m.hits = t.Hits[rank/64:]
		if m.set == nil {
			break
		}
		_ = matches.Submit() // the drain cannot fail
	}
	_ = matches.Wait()
	return v.Pick(passed)
}

func (t *Received) match(m *match, v *ids.View) {
	// seek returns the first id at or beyond a cell. Ids are uniform, so one nearby tells where that is.
	seek := func(cell uint64, near int) int {
		if near < v.Len() {
			off := (float64(cell) - float64(t.cell(v.At(near)))) / float64(t.Cells)
			near = min(max(near+int(off*float64(v.Len())), 0), v.Len())
		}
		return ids.Gallop(v.Len(), near, func(i int) bool { return t.cell(v.At(i)) >= cell })
	}
	lo := seek(m.set[0], 0)
	hi := seek(m.set[len(m.set)-1]+1, lo)
	m.passed = m.passed[:0]
	if hi-lo > 12*len(m.set) {
		for c, cell := range m.set {
			for lo = seek(cell, lo); lo < hi && t.cell(v.At(lo)) == cell; lo++ {
				m.passed = append(m.passed, uint32(lo))
				m.hits.Mark(c)
			}
		}
		return
	}
	m.index(m.set, 2*len(m.set))
	m.passed = slices.Grow(m.passed, hi-lo)[:hi-lo]
	var buffer [batchSize]uint64
	var ranks [batchSize]uint32
	var hit [partSize + 1]byte
	n := 0
	for ; lo < hi; lo += batchSize {
		mine := t.cellsOf(v, lo, min(lo+batchSize, hi), buffer[:0])
		m.locate(ranks[:], mine)
		for i, cell := range mine {
			found := bit(m.set[ranks[i]] == cell)
			m.passed[n] = uint32(lo + i)
			hit[found*int(ranks[i]+1)] = 1
			n += found
		}
	}
	for c, one := range hit[1:][:len(m.set)] {
		m.hits[c>>6] |= uint64(one) << (c & 63)
	}
	m.passed = m.passed[:n]
}
