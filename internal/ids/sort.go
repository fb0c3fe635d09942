package ids

import (
	"math/bits"
	"slices"

	"github.com/setmeet/setmeet/internal/parallel"
)

const (
	leafMax = 1 << 15 // a leaf and its scratch copy fit in the second-level cache
	runMax  = 32      // the longest run left to insertion sort
)

// Sort sorts list in place and returns its distinct ids. It is a radix sort on
// the top bits. Ids can be chosen to share those, so whatever the radix fails
// to part goes to a comparison sort, and the worst case is O(n log n).
func Sort(list []ID) []ID {
	if len(list) <= leafMax {
		new(sorter).sort(list, 0)
	} else {
		ends := partition(list, 0)
		parallel.Each(256, func(s *sorter, b int) { s.sort(list[ends[b]:ends[b+1]], 8) })
	}
	return slices.Compact(list)
}

type sorter struct {
	spare  []ID
	starts []uint32
}

// sort sorts ids that agree in their top `known` bits.
func (s *sorter) sort(list []ID, known uint) {
	switch {
	case len(list) <= runMax:
		insertionSort(list)
	case known == 64:
		slices.SortFunc(list, Compare)
	case len(list) <= leafMax:
		s.sortLeaf(list, known)
	default:
		ends := partition(list, known)
		for b := range 256 {
			s.sort(list[ends[b]:ends[b+1]], known+8)
		}
	}
}

// partition groups list by the byte after its top `known` bits, in place.
// Group b is list[ends[b]:ends[b+1]].
func partition(list []ID, known uint) (ends [257]int) {
	shift := (56 - known) & 63
	for i := range list {
		ends[int(byte(list[i].Hi()>>shift))+1]++
	}
	for b := range 256 {
		ends[b+1] += ends[b]
	}
	// Each swap puts one id home. Sweeping on, where the textbook follows the
	// displaced id, keeps the swaps independent so their cache misses overlap.
	next := [256]int(ends[:256])
	for unplaced := true; unplaced; {
		unplaced = false
		for b := range 256 {
			for i := next[b]; i < ends[b+1]; i++ {
				home := &next[byte(list[i].Hi()>>shift)]
				list[i], list[*home] = list[*home], list[i]
				*home++
				unplaced = true
			}
		}
	}
	return ends
}

// sortLeaf deals the ids into about as many runs as there are ids.
func (s *sorter) sortLeaf(list []ID, known uint) {
	width := uint(bits.Len(uint(len(list))))
	run := func(id *ID) uint64 { return id.Hi() << (known & 63) >> ((64 - width) & 63) }
	s.spare = append(s.spare[:0], list...)
	s.starts = append(s.starts[:0], make([]uint32, 1<<width)...)
	for i := range list {
		s.starts[run(&list[i])]++
	}
	var total, longest uint32
	for r, n := range s.starts {
		s.starts[r], total, longest = total, total+n, max(longest, n)
	}
	if longest > runMax {
		slices.SortFunc(list, Compare)
		return
	}
	for i := range s.spare {
		start := &s.starts[run(&s.spare[i])]
		list[*start] = s.spare[i]
		*start++
	}
	insertionSort(list)
}

func insertionSort(list []ID) {
	for i := 1; i < len(list); i++ {
		for j := i; j > 0 && less(&list[j], &list[j-1]); j-- {
			list[j], list[j-1] = list[j-1], list[j]
		}
	}
}
