package ids

import (
	"iter"
	"math/bits"

	"github.com/setmeet/setmeet/internal/parallel"
)

// A Bitmap marks positions in a list.
type Bitmap []uint64

// NewBitmap returns a bitmap of n positions, none marked.
func NewBitmap(n int) Bitmap { return make(Bitmap, (n+63)/64) }

// MarksOf returns the bitmap of the positions below n that pass, which it asks on every core.
func MarksOf(n int, pass func(i int) bool) Bitmap {
	marks := Bitmap(Large[uint64]((n + 63) / 64))
	parallel.Spans(n, func(_ *struct{}, lo, hi int) {
		for i := lo; i < hi; i++ {
			var passed uint64 // This spares a branch that cannot be predicted.
			if pass(i) {
				passed = 1
			}
			marks[i>>6] |= passed << (i & 63)
		}
	})
	return marks
}

// Gather returns the marks at the given positions, in their order. Its loop is
// short enough for many cache misses to overlap.
func (b Bitmap) Gather(positions []uint32) Bitmap {
	marks := NewBitmap(len(positions))
	for w := range marks {
		var word uint64
		for i, position := range positions[64*w : min(64*w+64, len(positions))] {
			word |= b[position>>6] >> (position & 63) & 1 << (i & 63)
		}
		marks[w] = word
	}
	return marks
}

// Has reports whether position i is marked.
func (b Bitmap) Has(i int) bool { return b[i>>6]>>(i&63)&1 != 0 }

// Mark marks position i, and reports whether it was unmarked before.
func (b Bitmap) Mark(i int) bool {
	fresh := !b.Has(i)
	b[i>>6] |= 1 << (i & 63)
	return fresh
}

// Inverted flips every mark in place, also those past the last position.
func (b Bitmap) Inverted() Bitmap {
	for i := range b {
		b[i] = ^b[i]
	}
	return b
}

// Count returns the number of marked positions.
func (b Bitmap) Count() int {
	n := 0
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// All yields the marked positions in ascending order.
func (b Bitmap) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for w, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(w<<6 | bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
