package intersect

import (
	"bytes"
	"encoding/binary"
	"maps"
	"math/bits"
	"slices"
	"testing"

	"github.com/zeebo/blake3"

	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// This file writes coded tables in the slowest way, from docs/protocol.md alone. It shares no
// arithmetic with the package, so it fails if the two sides drift from the manual together.

var (
	manualModuli  = []uint64{4: 0x13, 0x25, 0x43, 0x83, 0x11d, 0x211, 0x409, 0x805, 0x1053, 0x201b, 0x4443, 0x8003, 0x1100b}
	manualLambdas = []uint64{9: 0x1, 0x80, 0x1, 0x800, 0x1, 0x2000, 0x1, 0x2000}
)

func manualID(text []byte) []byte {
	sum := blake3.Sum256(text)
	return sum[:16]
}

// manualProduct multiplies in GF(2^w).
func manualProduct(x, y uint64, w int) (product uint64) {
	if w > 16 {
		k := w / 2
		a, b := x%(1<<k), x>>k
		c, d := y%(1<<k), y>>k
		squared := manualProduct(b, d, k)
		low := manualProduct(a, c, k) ^ manualProduct(squared, manualLambdas[k], k)
		high := manualProduct(a, d, k) ^ manualProduct(b, c, k) ^ squared
		return low | high<<k
	}
	for ; y > 0; y >>= 1 {
		product ^= x * (y & 1)
		x <<= 1
		x ^= manualModuli[w] * (x >> w)
	}
	return product
}

// manualElement returns the element of a place in a group.
func manualElement(place uint64, w int) uint64 {
	if w > 16 {
		k := w / 2
		h, i := place/(1<<k-1), place%(1<<k-1)
		return manualProduct(manualElement(i, k), h|1<<k, w)
	}
	element := uint64(1)
	for x := uint64(2); place > 0; place >>= 1 {
		if place&1 == 1 {
			element = manualProduct(element, x, w)
		}
		x = manualProduct(x, x, w)
	}
	return element
}

// A manualTable is a coded table's shape, and its occupied cells in order.
type manualTable struct {
	plan.Shape
	groupCells uint64
	cells      []uint64
	candidates int
}

func newManualTable(elements [][]byte, move plan.Move) manualTable {
	t := manualTable{Shape: move.Shape, groupCells: 1<<move.Shape.Width - 1, candidates: len(elements)}
	if move.Kind == plan.Coded && t.Width > 16 {
		t.groupCells = 1 << (t.Width / 2) * (1<<(t.Width/2) - 1)
	}
	occupied := map[uint64]bool{}
	for _, element := range elements {
		cell, _ := bits.Mul64(binary.LittleEndian.Uint64(manualID(element)), uint64(t.Groups)*t.groupCells)
		occupied[cell] = true
	}
	t.cells = slices.Sorted(maps.Keys(occupied))
	return t
}

func (t manualTable) syndromes() []uint64 {
	sums := make([]uint64, t.Groups*t.Depth)
	for _, cell := range t.cells {
		power := manualElement(cell%t.groupCells, t.Width)
		square := manualProduct(power, power, t.Width)
		for j := range t.Depth {
			sums[int(cell/t.groupCells)*t.Depth+j] ^= power
			power = manualProduct(power, square, t.Width)
		}
	}
	return sums
}

func (t manualTable) slots(s0 uint64) []uint64 {
	m := uint64(t.Depth)
	slots := make([]uint64, t.Groups*4*t.Depth)
	for _, cell := range t.cells {
		value := cell%t.groupCells + 1
		h := value ^ s0
		h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
		h = (h ^ h>>27) * 0x94d049bb133111eb
		h ^= h >> 31
		for i := range uint64(4) {
			slots[cell/t.groupCells*4*m+i*m+(h>>(16*i)%(1<<16)*m)>>16] ^= value
		}
	}
	return slots
}

func (t manualTable) hash() []byte {
	shards := uint64(1 + t.candidates/8192)
	size := (uint64(t.Groups)*t.groupCells + shards - 1) / shards
	lists := make([][]byte, shards)
	for _, cell := range t.cells {
		word := binary.LittleEndian.AppendUint64(nil, cell%size)
		lists[cell/size] = append(lists[cell/size], word[:(bits.Len64(size)+7)/8]...)
	}
	var joined []byte
	for _, list := range lists {
		joined = append(joined, manualID(list)...)
	}
	return manualID(joined)
}

// manualStep returns the step that sends a table of the elements, as a message with the seed s0 holds it.
func manualStep(elements [][]byte, move plan.Move, s0 uint64) []byte {
	t := newManualTable(elements, move)
	var tag int
	var sums []uint64
	if move.Kind == plan.Coded {
		tag, sums = 14, t.syndromes()
	} else {
		tag, sums = 15, t.slots(s0)
	}
	var fields []byte
	for _, field := range []int{tag, t.Groups, t.Width, t.Depth} {
		fields = binary.AppendUvarint(fields, uint64(field))
	}
	packed := make([]byte, (len(sums)*t.Width+7)/8)
	for at := range len(sums) * t.Width {
		packed[at/8] |= byte(sums[at/t.Width]>>(at%t.Width)&1) << (at % 8)
	}
	return slices.Concat(fields, packed, t.hash())
}

func TestCodedTablesFollowTheManual(t *testing.T) {
	t.Parallel()
	var moves []plan.Move
	for _, width := range []int{4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 18, 20, 22, 24, 26, 28, 30, 32} {
		moves = append(moves, plan.Move{Kind: plan.Coded, Shape: plan.Shape{Groups: 3, Width: width, Depth: 5}})
	}
	for _, width := range []int{1, 8, 9, 33, 60} {
		moves = append(moves, plan.Move{Kind: plan.Invertible, Shape: plan.Shape{Groups: 3, Width: width, Depth: 7}})
	}
	// These have the seeds 2 and 3 as the client's nonce and the server's, and the table is in message 1.
	material := binary.LittleEndian.AppendUint64(nil, 3)
	material = binary.LittleEndian.AppendUint64(material, 2)
	s0 := binary.LittleEndian.Uint64(manualID(append(material, 1)))

	server := newParty(t, numbers(0, 10))
	// The larger set is the first whose table is hashed in two shards.
	for _, size := range []int{100, 8192} {
		client := newParty(t, numbers(0, size))
		for _, move := range moves {
			s := newSession(client, server, Options{}, 1)
			sender := s.machines[plan.Client]
			sender.script(move)
			for _, next := range []func() error{s.machines[plan.Server].send, sender.receive, sender.send} {
				if err := next(); err != nil {
					t.Fatal(err)
				}
			}
			_, opening, err := wire.ReadFrame(&s.stream, nil)
			if want := manualStep(client.elements, move, s0); err != nil || !bytes.HasSuffix(opening, want) {
				t.Errorf("%d elements, %+v: %v: the opening %x does not end in %x", size, move, err, opening, want)
			}
		}
	}
}
