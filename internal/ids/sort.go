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
func Sort(list []ID) []ID { return pile{ids: list}.sortDistinct(nil) }

// SortIndexed is Sort, and also tells where each id went: what was list[i] is
// sorted[indexes[i]].
func SortIndexed(list []ID) (sorted []ID, indexes []uint32) {
	places, indexes := Large[uint32](len(list)), Large[uint32](len(list))
	parallel.Spans(len(list), func(_ *struct{}, lo, hi int) {
		for i := lo; i < hi; i++ {
			places[i] = uint32(i)
		}
	})
	return pile{list, places}.sortDistinct(indexes), indexes
}

// A pile is ids and, if anyone wants to know, the places that they came from.
type pile struct {
	ids    []ID
	places []uint32
}

func (p pile) slice(lo, hi int) pile {
	if p.places == nil {
		return pile{ids: p.ids[lo:hi]}
	}
	return pile{p.ids[lo:hi], p.places[lo:hi]}
}

func (p *pile) Swap(i, j int) {
	p.ids[i], p.ids[j] = p.ids[j], p.ids[i]
	if p.places != nil {
		p.places[i], p.places[j] = p.places[j], p.places[i]
	}
}

func (p pile) sortDistinct(indexes []uint32) []ID {
	ends, known := []int{0, len(p.ids)}, uint(0)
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
			group, index := p.slice(ends[g], ends[g+1]), uint32(starts[g])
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

type sorter struct {
	wordSorter
	words []uint64
	spare pile
}

// sort sorts ids that agree in their top `known` bits.
func (s *sorter) sort(p pile, known uint) {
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
func (s *sorter) sortLeaf(p pile, known uint) {
	words := slices.Grow(s.words[:0], len(p.ids))[:len(p.ids)]
	for i := range words {
		words[i] = p.ids[i].Hi()<<(known&63)&^(leafMax-1) | uint64(i)
	}
	s.words, s.spare = words, pile{append(s.spare.ids[:0], p.ids...), append(s.spare.places[:0], p.places...)}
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
func (p pile) sortByComparing() {
	if !slices.IsSortedFunc(p.ids, Compare) {
		sort.Sort(&pile{p.ids, p.places})
	}
}

func (p *pile) Len() int           { return len(p.ids) }
func (p *pile) Less(i, j int) bool { return less(&p.ids[i], &p.ids[j]) }
