package ids

import (
	"slices"
	"sort"
)

// A View is a selection from a sorted list, and is itself in order. The
// whole list costs nothing, and a part of it four bytes for each id selected.
// The zero View is empty.
type View struct {
	list      []ID
	positions []uint32 // nil selects the whole list
}

// All returns the view of a whole sorted list.
func All(sorted []ID) View { return View{list: sorted} }

// Len returns the number of ids selected.
func (v *View) Len() int {
	if v.positions == nil {
		return len(v.list)
	}
	return len(v.positions)
}

// Position returns where the view's i-th id lies in the underlying list.
func (v *View) Position(i int) int {
	if v.positions == nil {
		return i
	}
	return int(v.positions[i])
}

// At returns the view's i-th id.
func (v *View) At(i int) *ID { return &v.list[v.Position(i)] }

// Hashes fills dst with the hashes of the view's ids from the given one on, and returns it.
func (v *View) Hashes(dst []uint64, first int, seed Seed) []uint64 {
	if v.positions == nil {
		for i, list := 0, v.list[first:][:len(dst)]; i < len(list); i++ {
			dst[i] = seed.Hash(&list[i])
		}
		return dst
	}
	for i, position := range v.positions[first:][:len(dst)] {
		dst[i] = seed.Hash(&v.list[position])
	}
	return dst
}

// Scaled is Hashes with Scale(id.Hi(), n) for the hash.
func (v *View) Scaled(dst []uint64, first int, n uint64) []uint64 {
	if v.positions == nil {
		for i, list := 0, v.list[first:][:len(dst)]; i < len(list); i++ {
			dst[i] = Scale(list[i].Hi(), n)
		}
		return dst
	}
	for i, position := range v.positions[first:][:len(dst)] {
		dst[i] = Scale(v.list[position].Hi(), n)
	}
	return dst
}

// AppendCells appends the distinct values of Scaled for the ids from lo up to hi, less one that
// equals before. Its loops have no branch to mispredict.
func (v *View) AppendCells(dst []uint64, lo, hi int, cells, before uint64) []uint64 {
	n := len(dst)
	dst = slices.Grow(dst, hi-lo)[:n+hi-lo]
	add := func(id *ID) {
		cell := Scale(id.Hi(), cells)
		dst[n] = cell
		var fresh int
		if cell != before {
			fresh = 1
		}
		n += fresh
		before = cell
	}
	if v.positions == nil {
		list := v.list[lo:hi]
		for i := range list {
			add(&list[i])
		}
	} else {
		for _, position := range v.positions[lo:hi] {
			add(&v.list[position])
		}
	}
	return dst[:n]
}

// Positions marks the view's positions in the underlying list of n ids.
func (v *View) Positions(n int) Bitmap {
	marks := NewBitmap(n)
	v.Flip(marks)
	return marks
}

// Flip inverts the marks of the view's positions.
func (v *View) Flip(marks Bitmap) {
	if v.positions == nil {
		for i := 0; i < len(v.list); i += 64 {
			marks[i>>6] ^= 1<<min(len(v.list)-i, 64) - 1
		}
	}
	for _, position := range v.positions {
		marks[position>>6] ^= 1 << (position & 63)
	}
}

// Pick returns the ids at the given ascending indexes of v. It takes over the slice.
func (v *View) Pick(indexes []uint32) View {
	switch {
	case len(indexes) == 0:
		return View{}
	case len(indexes) == v.Len():
		return *v
	case v.positions != nil:
		for i, index := range indexes {
			indexes[i] = v.positions[index]
		}
	}
	return View{v.list, indexes}
}

// Marked returns the ids whose index in v is marked.
func (v *View) Marked(marks Bitmap) View {
	n := marks.Count()
	if n == v.Len() {
		return *v
	}
	indexes := make([]uint32, 0, n)
	for i := range marks.All() {
		indexes = append(indexes, uint32(i))
	}
	return v.Pick(indexes)
}

// Within returns the ids whose position in the underlying list is marked.
func (v *View) Within(positions Bitmap) View {
	if v.positions == nil {
		return v.Marked(positions)
	}
	marks := NewBitmap(v.Len())
	for i, position := range v.positions {
		if positions.Has(int(position)) {
			marks.Mark(i)
		}
	}
	return v.Marked(marks)
}

// Test marks the indexes of the ids that pass.
func (v *View) Test(pass func(*ID) bool) Bitmap {
	return MarksOf(v.Len(), func(i int) bool { return pass(v.At(i)) })
}

// Shrunk is Marked in v's own memory, so no copy of v may be used again.
func (v *View) Shrunk(marks Bitmap) View {
	if v.positions == nil {
		return v.Marked(marks)
	}
	kept := v.positions[:0]
	for i := range marks.All() {
		kept = append(kept, v.positions[i])
	}
	return View{v.list, kept}
}

// Without returns the ids of v that are not in part, a selection from v.
func (v *View) Without(part View) View {
	if part.Len() == 0 {
		return *v
	}
	if part.Len() == v.Len() {
		return View{}
	}
	positions := make([]uint32, 0, v.Len()-part.Len())
	i := 0
	for j := range part.Len() + 1 {
		end := len(v.list)
		if j < part.Len() {
			end = part.Position(j)
		}
		for ; i < v.Len() && v.Position(i) < end; i++ {
			positions = append(positions, uint32(v.Position(i)))
		}
		i++
	}
	return View{v.list, positions}
}

// Shard returns the range of indexes whose ids have the given top `bits` bits.
func (v *View) Shard(prefix int, bits uint) (lo, hi int) {
	first := func(p int) int {
		return sort.Search(v.Len(), func(i int) bool { return v.At(i).Hi()>>(64-bits) >= uint64(p) })
	}
	return first(prefix), first(prefix + 1)
}
