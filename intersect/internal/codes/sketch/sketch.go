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
	"slices"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect/internal/codes/table"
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

// Odd returns the odd cells found, in ascending order.
func (s *Sketch) Odd() []uint64 {
	slices.Sort(s.odd)
	return s.odd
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
	if r.Err() != nil {
		return
	}
	both := s.syndromes(v, t) // while the peer works out its own
	for i := range both {
		both[i] ^= uint16(r.Bits(uint(s.field.w)))
	}
	r.Align()
	if r.Err() != nil {
		return
	}
	sums := make([]uint16, 0, len(s.sums)+len(both))
	for i := range s.open {
		sums = append(append(sums, s.sums[i*s.depth:][:s.depth]...), both[i*t:][:t]...)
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
			open = append(open, group)
			sums = append(sums, s.sums[i*s.depth:][:s.depth]...)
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
