// Package sketch finds where two nearly equal sets differ, in bytes that grow
// with the difference and not with the sets.
//
// Ids hash into a parity table, cut into groups of 2^w − 1 cells. One side sends
// t BCH syndromes for each group. The other XORs in its own, which cancels the
// common ids, and decodes every group that has at most t odd cells. The groups
// that fail can be given more syndromes.
//
// The result is only a hint. Two differences in one cell cancel, and an
// overfull group may decode to the wrong cells.
package sketch

import (
	"math/bits"
	"slices"

	"github.com/setmeet/setmeet/internal/codes/table"
	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/wire"
)

// Bounds on a sketch's shape.
const (
	MinWidth     = 4
	MaxWidth     = 16
	MaxSyndromes = 128 // in one group; decoding takes their square
)

// A Sketch is one side's state in the exchange.
type Sketch struct {
	seed   ids.Seed
	groups int
	field  *field
	open   []uint64 // the groups not yet decoded, ascending
	depth  int      // syndromes exchanged for each open group

	// Only on the decoding side:
	sums []uint16 // both sides' syndromes XORed, depth for each open group
	odd  []uint64 // the cells found so far
}

// New returns a sketch of the given shape, with all groups open and no syndromes.
func New(groups, width int, seed ids.Seed) *Sketch {
	s := &Sketch{seed: seed, groups: groups, field: fieldOf(width), open: make([]uint64, groups)}
	for g := range s.open {
		s.open[g] = uint64(g)
	}
	return s
}

// Groups returns the number of groups.
func (s *Sketch) Groups() int { return s.groups }

// Width returns w, the bits in a syndrome.
func (s *Sketch) Width() int { return s.field.w }

// Open returns the number of groups not yet decoded.
func (s *Sketch) Open() int { return len(s.open) }

// Depth returns the number of syndromes exchanged for each open group.
func (s *Sketch) Depth() int { return s.depth }

// Found returns the number of odd cells decoded so far.
func (s *Sketch) Found() int { return len(s.odd) }

// Layout is the parity table's. A table with it selects the ids in given cells.
func (s *Sketch) Layout() table.Layout {
	return table.Layout{Cells: uint64(s.groups) * uint64(s.field.order), Seed: s.seed}
}

// Odd returns the table of the odd cells found.
func (s *Sketch) Odd() *table.Table {
	slices.Sort(s.odd)
	return &table.Table{Layout: s.Layout(), Set: s.odd}
}

// WriteSyndromes writes the next t syndromes of v for each open group.
func (s *Sketch) WriteSyndromes(w *wire.Writer, v ids.View, t int) {
	for _, syndrome := range s.syndromes(v, t) {
		w.Bits(uint64(syndrome), uint(s.field.w))
	}
	w.Align()
	s.depth += t
}

// ReadSyndromes reads the peer's next t syndromes for each open group, and
// closes the groups whose difference from v then decodes.
func (s *Sketch) ReadSyndromes(r *wire.Reader, v ids.View, t int) {
	var theirs []uint16
	for len(theirs) < len(s.open)*t && r.Err() == nil {
		theirs = append(theirs, uint16(r.Bits(uint(s.field.w))))
	}
	if r.Align(); r.Err() != nil {
		return
	}
	for i, mine := range s.syndromes(v, t) {
		theirs[i] ^= mine
	}
	sums := make([]uint16, 0, len(s.sums)+len(theirs))
	for i := range s.open {
		sums = append(append(sums, s.sums[i*s.depth:][:s.depth]...), theirs[i*t:][:t]...)
	}
	s.sums, s.depth = sums, s.depth+t
	s.decode()
}

func (s *Sketch) decode() {
	decoded := make([]bool, len(s.open))
	found := parallel.Each(len(s.open), func(odd *[]uint64, i int) {
		var cells []uint16
		cells, decoded[i] = s.field.decode(s.sums[i*s.depth:][:s.depth])
		for _, cell := range cells {
			*odd = append(*odd, s.open[i]*uint64(s.field.order)+uint64(cell))
		}
	})
	s.odd = append(s.odd, slices.Concat(found...)...)
	open, sums := s.open[:0], s.sums[:0]
	for i, group := range s.open {
		if !decoded[i] {
			open, sums = append(open, group), append(sums, s.sums[i*s.depth:][:s.depth]...)
		}
	}
	s.open, s.sums = open, sums
}

// WriteOpen tells the sketch's sender which groups are still open.
func (s *Sketch) WriteOpen(w *wire.Writer) { w.Subset(s.open, uint64(s.groups)) }

// ReadOpen learns from the decoding side which groups are still open.
func (s *Sketch) ReadOpen(r *wire.Reader) {
	s.open = r.Subset("a count of open groups", uint64(s.groups), len(s.open))
}

// syndromes returns, for each open group, the next t odd power sums of α^cell
// over its ids. Ids that share a cell cancel, so the table itself is never built.
func (s *Sketch) syndromes(v ids.View, t int) []uint16 {
	rank := make([]int32, s.groups) // one more than a group's index in open
	for i, group := range s.open {
		rank[group] = int32(i + 1)
	}
	order, exp := s.field.order, s.field.exp
	total := make([]uint16, len(s.open)*t)
	parts := parallel.Spans(v.Len(), func(part *[]uint16, lo, hi int) {
		if *part == nil {
			*part = make([]uint16, len(total))
		}
		for i := lo; i < hi; i++ {
			group, rest := bits.Mul64(s.seed.Hash(v.At(i)), uint64(s.groups))
			if rank[group] == 0 {
				continue
			}
			cell := uint32(ids.Scale(rest, uint64(order)))
			power, step := int(cell*uint32(2*s.depth+1)%uint32(order)), int(2*cell%uint32(order))-order
			sums := (*part)[int(rank[group]-1)*t:][:t]
			for j := range sums {
				sums[j] ^= exp[power]
				power += step
				power += order & (power >> (bits.UintSize - 1)) // mod order, with no branch to mispredict
			}
		}
	})
	for _, part := range parts {
		for i, sum := range part {
			total[i] ^= sum
		}
	}
	return total
}
