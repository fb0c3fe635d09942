package ids

import (
	"math/bits"
	"slices"

	"github.com/setmeet/setmeet/internal/parallel"
)

// runMax is the longest run left to insertion sort.
const runMax = 32

// A wordSorter sorts words that are spread evenly, and that fit the cache.
type wordSorter struct {
	unsorted []uint64
	starts   []uint32
}

// sortWords sorts words that agree in their top `known` bits. It deals them into
// about as many runs as there are words.
func (s *wordSorter) sortWords(words []uint64, known uint) {
	if len(words) < 2 {
		return
	}
	width := uint(bits.Len(uint(len(words))))
	up, down := known&63, (64-width)&63
	s.unsorted = append(s.unsorted[:0], words...)
	s.starts = append(s.starts[:0], make([]uint32, 1<<width)...)
	unsorted, starts := s.unsorted, s.starts
	for _, word := range words {
		starts[word<<up>>down]++
	}
	var total, lengths uint32
	for r, n := range starts {
		starts[r] = total
		total += n
		lengths |= n
	}
	if lengths >= runMax {
		slices.Sort(words)
		return
	}
	for _, word := range unsorted {
		start := &starts[word<<up>>down]
		words[*start] = word
		*start++
	}
	// Two sweeps without a branch order every run of three, and then insertion seldom has to guess.
	for range 2 {
		largest := words[0]
		for i, word := range words[1:] {
			words[i], largest = order(largest, word)
		}
		words[len(words)-1] = largest
	}
	for i := 1; i < len(words); i++ {
		for j := i; j > 0 && words[j] < words[j-1]; j-- {
			words[j], words[j-1] = words[j-1], words[j]
		}
	}
}

// order is min and max in a form that compiles to no branch.
func order(a, b uint64) (least, most uint64) {
	difference, borrow := bits.Sub64(b, a, 0)
	difference &= -borrow
	return a + difference, b - difference
}

// SortedHashes returns the hashes of the view's ids in ascending order.
func (v *View) SortedHashes(seed Seed) []uint64 {
	// Hashing twice is cheaper than keeping the hashes to move them later.
	const partsMax = 16
	n := v.Len()
	known := uint(min(bits.Len(uint(n/(leafMax/2))), 14))
	next := make([][]int, min(1+n/leafMax, partsMax)) // by part and group
	each := func(visit func(next []int, hash uint64)) {
		parallel.Each(len(next), func(_ *struct{}, part int) {
			lo := part * (n/len(next) + 1)
			for i, hi := lo, min(lo+n/len(next)+1, n); i < hi; i++ {
				visit(next[part], seed.Hash(v.At(i)))
			}
		})
	}
	for part := range next {
		next[part] = make([]int, 1<<known)
	}
	each(func(counts []int, hash uint64) { counts[hash>>(64-known)]++ })
	ends := make([]int, 1<<known+1)
	for g := range 1 << known {
		ends[g+1] = ends[g]
		for _, counts := range next {
			counts[g], ends[g+1] = ends[g+1], ends[g+1]+counts[g]
		}
	}
	hashes := make([]uint64, n)
	each(func(next []int, hash uint64) {
		at := &next[hash>>(64-known)]
		hashes[*at] = hash
		*at++
	})
	parallel.Each(1<<known, func(s *wordSorter, g int) { s.sortWords(hashes[ends[g]:ends[g+1]], known) })
	return hashes
}
