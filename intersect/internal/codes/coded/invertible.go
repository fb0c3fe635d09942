package coded

import (
	"math"
	"slices"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/wire"
)

// An invertible table's groups have four quarters, and a cell has a slot in each.
const (
	Quarters   = 4
	QuarterMax = 1 << 16 // slots, since each quarter takes 16 bits of one hash
	WidthMax   = 62
)

// An Invertible table is the code that takes the least time. A slot holds the XOR of the cells that
// hash to it. A slot with one cell left gives that cell, and taking it out of its other slots frees more.
//
// The slots have no checksums. A sum of several cells seldom hashes to the slot that it lies in, and
// if it is taken for a cell, that adds one which is later taken out again.
type Invertible struct {
	Table
	width   int
	quarter uint64
	seed    uint64
	empty   int // how many slots were, before decoding
}

// NewInvertible returns a table of groups of 2^width − 1 cells, which must make at most MaxCells.
func NewInvertible(members Members, senderCount, groups, width, quarter int, seed ids.Seed) *Invertible {
	return &Invertible{Table: newTable(members, senderCount, groups, 1<<width-1), width: width, quarter: uint64(quarter), seed: seed[0]}
}

// slotsOf returns the slots of a hash, in quarters of n. What is hashed is a cell's value, which
// is its number in its group plus 1.
func slotsOf(hash, n uint64) (a, b, c, d uint64) {
	return hash & 0xffff * n >> 16, n + hash>>16&0xffff*n>>16, 2*n + hash>>32&0xffff*n>>16, 3*n + hash>>48*n>>16
}

func (t *Invertible) add(slots, cells []uint64, origin uint64) {
	seed, quarter := t.seed, t.quarter
	for _, cell := range cells {
		value := cell - origin + 1
		a, b, c, d := slotsOf(ids.Mix(value^seed), quarter)
		slots[a] ^= value
		slots[b] ^= value
		slots[c] ^= value
		slots[d] ^= value
	}
}

func (t *Invertible) groupSlots() int { return Quarters * int(t.quarter) }

// slots returns this side's, for each group in turn.
func (t *Invertible) slots() []uint64 {
	return sumGroups(&t.Table, t.groups, t.groupSlots(), func(i int) uint64 { return uint64(i) }, t.add)
}

// Write writes the slots.
func (t *Invertible) Write(w *wire.Writer) {
	for _, slot := range t.slots() {
		w.Bits(slot, uint(t.width))
	}
	w.Align()
}

// Read reads the peer's slots, and reports whether every group has decoded.
func (t *Invertible) Read(r *wire.Reader) (decoded bool) {
	if r.Err() != nil {
		return false
	}
	slots := t.slots() // while the peer works out its own
	for i := range slots {
		slots[i] ^= r.Bits(uint(t.width))
		if slots[i] == 0 {
			t.empty++
		}
	}
	r.Align()
	if r.Err() != nil {
		return false
	}
	size := t.groupSlots()
	found := make([][]uint64, t.groups)
	parallel.Each(t.groups, func(queue *[]uint32, g int) {
		found[g] = t.peel(slots[g*size:][:size], queue, uint64(g)*t.groupCells)
	})
	t.difference = slices.Concat(found...)
	return !slices.ContainsFunc(slots, func(slot uint64) bool { return slot != 0 })
}

// peel takes cells out of a group's slots for as long as it can, and returns them.
func (t *Invertible) peel(slots []uint64, room *[]uint32, origin uint64) (cells []uint64) {
	queue := (*room)[:0]
	for slot := range slots {
		queue = append(queue, uint32(slot))
	}
	// Made-up slots could give the same cells for ever, and real ones give fewer than there are slots.
	for next := 0; next < len(queue) && len(cells) < 2*len(slots); next++ {
		slot := uint64(queue[next])
		value := slots[slot]
		a, b, c, d := slotsOf(ids.Mix(value^t.seed), t.quarter)
		if value == 0 || slot != a && slot != b && slot != c && slot != d {
			continue
		}
		cells = append(cells, origin+value-1)
		for _, other := range [Quarters]uint64{a, b, c, d} {
			slots[other] ^= value
			if slots[other] != 0 {
				queue = append(queue, uint32(other))
			}
		}
	}
	*room = queue
	return oddOnes(cells)
}

// oddOnes returns, in order, the cells that are listed an odd number of times.
func oddOnes(cells []uint64) []uint64 {
	slices.Sort(cells)
	odd := cells[:0]
	for _, cell := range cells {
		if len(odd) > 0 && odd[len(odd)-1] == cell {
			odd = odd[:len(odd)-1]
		} else {
			odd = append(odd, cell)
		}
	}
	return odd
}

// Estimate returns about how many cells differ, from how many slots were empty when they were read.
// If none was, as on the sender's side, it is only a guess beyond what the table could have held.
func (t *Invertible) Estimate() float64 {
	quarter := float64(t.groups) * float64(t.quarter)
	return quarter * math.Log(Quarters*quarter/max(float64(t.empty), 0.1))
}
