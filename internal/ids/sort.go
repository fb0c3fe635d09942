package ids

import (
	"slices"
	"sort"

	"github.com/setmeet/setmeet/internal/parallel"
)

// leafMax is the longest list that is sorted through a copy, which then fits the
// second-level cache. An index into it must fit leafBits.
const (
	leafBits = 14
	leafMax  = 1 << leafBits
)

// Sort sorts list in place and returns its distinct ids. It is a radix sort on
// the top bits. Ids can be chosen to share those, so whatever the radix fails
// to part goes to a comparison sort, and the worst case is O(n log n).
func Sort(list []ID) []ID { return idList{ids: list}.sortDistinct(nil) }

// SortIndexed is Sort, and also tells where each id went: what was list[i] is
// sorted[indexes[i]].
func SortIndexed(list []ID) (sorted []ID, indexes []uint32) {
	places := Large[uint32](len(list))
	indexes = Large[uint32](len(list))
	parallel.Spans(len(list), func(_ *struct{}, lo, hi int) {
		for i := lo; i < hi; i++ {
			places[i] = uint32(i)
		}
	})
	return idList{list, places}.sortDistinct(indexes), indexes
}

// An idList is ids that are being sorted. If the caller asked for indexes, it also has the
// place that each id came from.
type idList struct {
	ids    []ID
	places []uint32
}

func (p idList) slice(lo, hi int) idList {
	if p.places == nil {
		return idList{ids: p.ids[lo:hi]}
	}
	return idList{p.ids[lo:hi], p.places[lo:hi]}
}

func (p *idList) Swap(i, j int) {
	p.ids[i], p.ids[j] = p.ids[j], p.ids[i]
	if p.places != nil {
		p.places[i], p.places[j] = p.places[j], p.places[i]
	}
}

// sortDistinct sorts the ids and drops their repeats. It fills in indexes if the list has places.
func (p idList) sortDistinct(indexes []uint32) []ID {
	ends := []int{0, len(p.ids)}
	known := uint(0)
	if len(p.ids) > leafMax {
		groups := p.partitionOnEveryCore()
		ends, known = groups[:], 8
	}
	starts := make([]int, len(ends)) // of the groups, once the repeats are gone
	parallel.Each(len(ends)-1, func(s *sorter, g int) {
		group := p.slice(ends[g], ends[g+1])
		s.sort(group, known)
		starts[g+1] = countDistinct(group.ids)
	})
	for g := range len(ends) - 1 {
		starts[g+1] += starts[g]
	}
	if p.places != nil {
		parallel.Each(len(ends)-1, func(_ *struct{}, g int) {
			group := p.slice(ends[g], ends[g+1])
			index := uint32(starts[g])
			repeats := len(group.ids) > starts[g+1]-starts[g]
			for i, place := range group.places {
				if i > 0 && (!repeats || group.ids[i] != group.ids[i-1]) {
					index++
				}
				indexes[place] = index
			}
		})
	}
	if starts[len(starts)-1] == len(p.ids) {
		return p.ids
	}
	return slices.Compact(p.ids)
}

func countDistinct(sorted []ID) int {
	n := len(sorted)
	for i := 1; i < len(sorted); i++ {
		if sorted[i].Hi() == sorted[i-1].Hi() && sorted[i].Lo() == sorted[i-1].Lo() {
			n--
		}
	}
	return n
}

// A sorter holds one core's scratch memory.
type sorter struct {
	wordSorter
	words []uint64
	spare idList
}

// sort sorts ids that agree in their top `known` bits.
func (s *sorter) sort(p idList, known uint) {
	switch {
	case len(p.ids) < 2:
	case known == 64:
		p.sortByComparing()
	case len(p.ids) <= leafMax:
		s.sortLeaf(p, known)
	default:
		ends := p.partition(known)
		for g := range 256 {
			s.sort(p.slice(ends[g], ends[g+1]), known+8)
		}
	}
}

// sortLeaf sorts a word for each id, made of its next bits and its index, and then moves each id once.
func (s *sorter) sortLeaf(p idList, known uint) {
	words := slices.Grow(s.words[:0], len(p.ids))[:len(p.ids)]
	for i := range words {
		words[i] = p.ids[i].Hi()<<(known&63)&^(leafMax-1) | uint64(i)
	}
	s.words = words
	s.spare = idList{append(s.spare.ids[:0], p.ids...), append(s.spare.places[:0], p.places...)}
	s.sortWords(words, 0)
	for i, word := range words {
		p.ids[i] = s.spare.ids[word%leafMax]
	}
	for i := range p.places {
		p.places[i] = s.spare.places[words[i]%leafMax]
	}
	for hi := 1; hi < len(words); hi++ {
		if lo := hi - 1; words[lo]^words[hi] < leafMax {
			for hi < len(words) && words[lo]^words[hi] < leafMax {
				hi++
			}
			p.slice(lo, hi).sortByComparing()
		}
	}
}

// sortByComparing is for ids that are tied in their top bits, and so are nearly always repeats.
func (p idList) sortByComparing() {
	if !slices.IsSortedFunc(p.ids, Compare) {
		sort.Sort(&idList{p.ids, p.places})
	}
}

func (p *idList) Len() int           { return len(p.ids) }
func (p *idList) Less(i, j int) bool { return less(&p.ids[i], &p.ids[j]) }
