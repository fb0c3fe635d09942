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

// partOf returns the bounds of a part of the members, and the cell before them.
func (t *Sent) partOf(p int) (lo, hi int, before uint64) {
	lo = p * partSize
	before = MaxCells
	if p > 0 {
		before = t.cell(t.members.At(lo - 1))
	}
	return lo, min(lo+partSize, t.members.Len()), before
}

// newIn returns the distinct cells that a part adds to the table.
func (t *Sent) newIn(p int, buffer []uint64) []uint64 {
	lo, hi, before := t.partOf(p)
	return t.members.AppendCells(buffer[:0], lo, hi, t.Cells, before)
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
		lo, hi, before := t.partOf(p)
		*buffer = t.cellsOf(&t.members, lo, hi, *buffer)
		markHit(marks[lo/64:], *buffer, before, hits, t.ranks[p]-1)
	})
	return t.members.Marked(marks)
}

// markHit marks the cells that were hit. The one before them has the given rank.
func markHit(marks ids.Bitmap, cells []uint64, before uint64, hits ids.Bitmap, rank int) {
	for w := 0; 64*w < len(cells); w++ {
		var word uint64
		for i, cell := range cells[64*w : min(64*w+64, len(cells))] {
			rank += bit(cell != before)
			before = cell
			word |= hits[rank>>6] >> (rank & 63) & 1 << (i & 63)
		}
		marks[w] = word
	}
}

// A match is a part of a received table, and the ids that lie in it.
type match struct {
	set    []uint64
	mine   []uint64 // the cells of the ids in its range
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
		m.set = cells.Next(slices.Grow(m.set[:0], n+1)[:n])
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
	closed := append(m.set, MaxCells) //nolint:gocritic // The set itself stays as it is.
	var hit [partSize]byte
	for at := 0; lo < hi; lo += partSize {
		m.mine = t.cellsOf(v, lo, min(lo+partSize, hi), m.mine)
		var found [partSize]byte
		at = merge(m.mine, closed, at, &found, &hit)
		m.passed = appendFound(m.passed, found[:len(m.mine)], lo)
	}
	for c := 0; c < len(m.set); c += 8 {
		m.hits[c>>6] |= packBits(hit[c:]) << (c & 63)
	}
}
