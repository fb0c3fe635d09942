package ids

import (
	"sort"

	"github.com/zeebo/blake3"

	"github.com/setmeet/setmeet/internal/parallel"
)

// A View is an immutable selection from a sorted list, itself in order. The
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

// Positions marks the view's positions in the underlying list of n ids.
func (v *View) Positions(n int) Bitmap {
	marks := NewBitmap(n)
	for i := range v.Len() {
		marks.Mark(v.Position(i))
	}
	return marks
}

// Pick returns the ids at the given ascending indexes of v. It takes over the slice.
func (v *View) Pick(indexes []uint32) View {
	if len(indexes) == 0 {
		return View{}
	}
	for i, index := range indexes {
		indexes[i] = uint32(v.Position(int(index)))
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

// Keep returns the ids that pass, which it asks on every core.
func (v *View) Keep(pass func(*ID) bool) View {
	marks := NewBitmap(v.Len())
	parallel.Spans(v.Len(), func(_ *struct{}, lo, hi int) {
		for i := lo; i < hi; i++ {
			if pass(v.At(i)) {
				marks.Mark(i)
			}
		}
	})
	return v.Marked(marks)
}

// Without returns the ids of v that are not in part, a selection from v.
func (v *View) Without(part View) View {
	if part.Len() == 0 {
		return *v
	}
	indexes := make([]uint32, 0, v.Len()-part.Len())
	j := 0
	for i := range v.Len() {
		if j < part.Len() && part.Position(j) == v.Position(i) {
			j++
		} else {
			indexes = append(indexes, uint32(i))
		}
	}
	return v.Pick(indexes)
}

// Shard returns the range of indexes whose ids have the given top `bits` bits.
func (v *View) Shard(prefix int, bits uint) (lo, hi int) {
	first := func(p int) int {
		return sort.Search(v.Len(), func(i int) bool { return v.At(i).Hi()>>(64-bits) >= uint64(p) })
	}
	return first(prefix), first(prefix + 1)
}

// A Digest names a set of ids. Unlike an XOR or a sum of them, it cannot be
// matched by choosing elements.
type Digest [16]byte

// Digest hashes each non-empty shard of the top 8 bits, then those hashes.
func (v *View) Digest() Digest {
	type shard struct {
		lo, hi int
		sum    [32]byte
	}
	var shards []shard
	for lo := 0; lo < v.Len(); {
		top := v.At(lo).Hi() >> 56
		hi := Gallop(v.Len(), lo, func(i int) bool { return v.At(i).Hi()>>56 > top })
		shards, lo = append(shards, shard{lo: lo, hi: hi}), hi
	}
	parallel.Each(len(shards), func(gathered *[]ID, s int) {
		if v.positions == nil {
			shards[s].sum = blake3.Sum256(Bytes(v.list[shards[s].lo:shards[s].hi]))
			return
		}
		*gathered = (*gathered)[:0]
		for i := shards[s].lo; i < shards[s].hi; i++ {
			*gathered = append(*gathered, *v.At(i))
		}
		shards[s].sum = blake3.Sum256(Bytes(*gathered))
	})
	sums := make([]byte, 0, 32*len(shards))
	for s := range shards {
		sums = append(sums, shards[s].sum[:]...)
	}
	return Digest(Of(sums))
}
