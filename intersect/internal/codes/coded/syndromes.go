package coded

import (
	"math"
	"slices"

	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect/internal/codes/bch"
)

// Syndromes are the code that takes the fewest bits: t of them decode a group in which
// t cells differ. The groups that fail stay open, and can be given more.
type Syndromes struct {
	Table
	width int
	open  []uint64 // the groups not yet decoded, ascending
	depth int      // syndromes exchanged for each open group

	// Only on the receiver's side:
	sums   []uint32 // both sides' syndromes XORed, depth for each open group
	stayed []uint64 // the open groups' ranks among those that were open before the latest syndromes
	tries  int      // how often they have been decoded
	asked  int      // how many were open then
}

// NewSyndromes returns a table of the given shape, with all groups open and no syndromes.
func NewSyndromes(members Members, senderCount, groups, width int) *Syndromes {
	s := &Syndromes{Table: newTable(members, senderCount, groups, bch.Cells(width)), width: width, open: make([]uint64, groups)}
	for g := range s.open {
		s.open[g] = uint64(g)
	}
	return s
}

// Capacity returns how many differences are accepted from so many syndromes. An overfull group
// decodes wrongly once in depth! tries, and one wrong group spoils the whole table. So while
// that is not rare, one syndrome is kept spare.
func Capacity(depth, groups int) int {
	const spoiledOneIn = 500
	factorial := 1.0
	for i := range min(depth, 20) {
		factorial *= float64(i + 1)
	}
	if factorial < spoiledOneIn*math.Max(float64(groups), 1) {
		return depth - 1
	}
	return depth
}

// Width returns the bits in a syndrome.
func (s *Syndromes) Width() int { return s.width }

// Open returns the number of groups not yet decoded.
func (s *Syndromes) Open() int { return len(s.open) }

// Depth returns the number of syndromes exchanged for each open group.
func (s *Syndromes) Depth() int { return s.depth }

// Tries returns how many times syndromes have been read.
func (s *Syndromes) Tries() int { return s.tries }

// next returns this side's next t syndromes for each open group.
func (s *Syndromes) next(t int) []uint32 {
	summer := bch.FieldOf(s.width).Summer(s.depth, t, s.members.Len()/s.groups*len(s.open))
	return sumGroups(&s.Table, len(s.open), t, func(i int) uint64 { return s.open[i] }, summer.Add)
}

// Write writes the next t syndromes for each open group.
func (s *Syndromes) Write(w *wire.Writer, t int) {
	for _, syndrome := range s.next(t) {
		w.Bits(uint64(syndrome), uint(s.width))
	}
	w.Align()
	s.depth += t
}

// Read reads the peer's next t syndromes for each open group, and closes the groups that then decode.
func (s *Syndromes) Read(r *wire.Reader, t int) {
	if r.Err() != nil {
		return
	}
	both := s.next(t) // while the peer works out its own
	for i := range both {
		both[i] ^= uint32(r.Bits(uint(s.width)))
	}
	r.Align()
	if r.Err() != nil {
		return
	}
	sums := make([]uint32, 0, len(s.sums)+len(both))
	for i := range s.open {
		sums = append(sums, s.sums[i*s.depth:][:s.depth]...)
		sums = append(sums, both[i*t:][:t]...)
	}
	s.sums = sums
	s.depth += t
	s.decode()
}

func (s *Syndromes) decode() {
	field := bch.FieldOf(s.width)
	capacity := Capacity(s.depth, s.groups)
	decoded := make([]bool, len(s.open))
	found := parallel.Each(len(s.open), func(difference *[]uint64, i int) {
		var cells []uint32
		cells, decoded[i] = field.Decode(s.sums[i*s.depth:][:s.depth], capacity)
		for _, cell := range cells {
			*difference = append(*difference, s.open[i]*s.groupCells+uint64(cell))
		}
	})
	s.difference = slices.Concat(append(found, s.difference)...)
	s.tries++
	s.asked = len(s.open)
	s.stayed = s.stayed[:0]
	sums := s.sums[:0]
	for i := range s.open {
		if !decoded[i] {
			s.stayed = append(s.stayed, uint64(i))
			sums = append(sums, s.sums[i*s.depth:][:s.depth]...)
		}
	}
	s.sums = sums
	s.keepOpen(s.stayed)
}

// keepOpen closes all the open groups but those of the given ranks.
func (s *Syndromes) keepOpen(ranks []uint64) {
	for i, rank := range ranks {
		s.open[i] = s.open[rank]
	}
	s.open = s.open[:len(ranks)]
}

// WriteOpen tells the table's sender which groups are still open.
func (s *Syndromes) WriteOpen(w *wire.Writer) { w.Subset(s.stayed, uint64(s.asked)) }

// ReadOpen learns from the receiver which groups are still open.
func (s *Syndromes) ReadOpen(r *wire.Reader) {
	s.keepOpen(r.Subset("a count of open groups", uint64(len(s.open)), len(s.open)))
}
