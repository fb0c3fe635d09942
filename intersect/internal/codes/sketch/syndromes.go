package sketch

import (
	"math/bits"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
)

// Syndromes are summed four to a word.
const perWord = 4

// Tabulates reports whether n ids repay a table of every cell's t powers. That then
// takes at most a word for each of them.
func Tabulates(n float64, width, t int) bool {
	return n >= float64(max(2, (t+perWord-1)/perWord)<<width)
}

// syndromes returns, for each open group, the next t odd power sums of α^cell
// over its ids. Ids that share a cell cancel, so the parity table itself is never built.
func (s *Sketch) syndromes(v ids.View, t int) []uint16 {
	rank := make([]int32, s.groups) // one more than a group's index in open
	for i, group := range s.open {
		rank[group] = int32(i + 1)
	}
	words := (t + perWord - 1) / perWord
	var rows []uint64
	if Tabulates(float64(v.Len())*float64(len(s.open))/float64(s.groups), s.field.w, t) {
		rows = make([]uint64, s.field.order*words)
		parallel.Spans(s.field.order, func(_ *struct{}, lo, hi int) {
			for cell := lo; cell < hi; cell++ {
				s.addPowers(rows[cell*words:][:words], cell)
			}
		})
	}
	parts := parallel.Spans(v.Len(), func(part *[]uint64, lo, hi int) {
		if *part == nil {
			*part = make([]uint64, len(s.open)*words)
		}
		var hashes [512]uint64
		for ; lo < hi; lo += len(hashes) {
			s.add(*part, v.Hashes(hashes[:min(len(hashes), hi-lo)], lo, s.seed), rank, rows, words)
		}
	})
	total := make([]uint16, len(s.open)*t)
	for _, part := range parts {
		for g := range len(part) / words {
			for j := range t {
				total[g*t+j] ^= uint16(part[g*words+j/perWord] >> (j % perWord * 16))
			}
		}
	}
	return total
}

func (s *Sketch) add(sums, hashes []uint64, rank []int32, rows []uint64, words int) {
	groups := uint64(s.groups)
	order := uint64(s.field.order)
	if rows != nil && words <= 2 && len(s.open) == s.groups {
		// A large sketch's first sums: loops this short let their cache misses overlap.
		for j := range words {
			for _, hash := range hashes {
				group, rest := bits.Mul64(hash, groups)
				sums[int(group)*words+j] ^= rows[int(ids.Scale(rest, order))*words+j]
			}
		}
		return
	}
	for _, hash := range hashes {
		group, rest := bits.Mul64(hash, groups)
		if rank[group] == 0 {
			continue
		}
		cell := int(ids.Scale(rest, order))
		sum := sums[int(rank[group]-1)*words:][:words]
		if rows == nil {
			s.addPowers(sum, cell)
			continue
		}
		for j, word := range rows[cell*words:][:words] {
			sum[j] ^= word
		}
	}
}

// addPowers adds the next odd powers of α^cell to sum.
func (s *Sketch) addPowers(sum []uint64, cell int) {
	order, exp := s.field.order, s.field.exp
	// reduce is mod order, for x below twice that, with no branch to mispredict.
	reduce := func(x int) int {
		x -= order
		return x + order&(x>>(bits.UintSize-1))
	}
	power := int(uint32(cell*(2*s.depth+1)) % uint32(order))
	step := reduce(2 * cell)
	twice := reduce(2 * step)
	for j := range sum {
		third := reduce(power + twice)
		sum[j] ^= uint64(exp[power]) | uint64(exp[power+step])<<16 | uint64(exp[third])<<32 | uint64(exp[third+step])<<48
		power = reduce(third + twice)
	}
}
