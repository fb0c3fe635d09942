// Package bch names a set of cells by its syndromes, the odd power sums of the cells'
// elements in a finite field. Syndromes add by XOR, so those of two sets give those of the
// cells that only one has, and t syndromes decode to any t cells.
package bch

import "sync"

// The widths of the fields, in bits. Those above baseWidthMax are even.
const (
	MinWidth     = 4
	MaxWidth     = 2 * baseWidthMax
	baseWidthMax = 16
)

// HasWidth reports whether there is a field of 2^width elements.
func HasWidth(width int) bool {
	return MinWidth <= width && width <= MaxWidth && (!IsWide(width) || width%2 == 0)
}

// IsWide reports whether a field is too large for tables, and is made of pairs from a smaller one.
func IsWide(width int) bool { return width > baseWidthMax }

// BaseWidth returns the width of the field whose tables a field uses.
func BaseWidth(width int) int {
	if IsWide(width) {
		return width / 2
	}
	return width
}

// Cells returns how many cells the syndromes of a width can tell apart.
func Cells(width int) uint64 {
	base := BaseWidth(width)
	return (1<<base - 1) << (width - base)
}

// MaxDepth returns the most syndromes that a set may have. Decoding takes their square,
// and each product in a wide field takes four in its base.
func MaxDepth(width int) int {
	if IsWide(width) {
		return DepthMax / 2
	}
	return DepthMax
}

// DepthMax is the largest MaxDepth.
const DepthMax = 128

// A base is GF(2^k), by tables of the powers of its generator x.
type base struct {
	k     int
	order int      // 2^k − 1
	exp   []uint16 // x^i, twice over so that a sum of two logarithms needs no reduction
	log   []uint16
	// lambda is the first power of x whose trace is 1, so that θ² = θ + λ has no root here.
	lambda uint16
}

// moduli are primitive polynomials, by degree.
var moduli = [baseWidthMax + 1]int{
	4: 0x13, 5: 0x25, 6: 0x43, 7: 0x83, 8: 0x11d, 9: 0x211, 10: 0x409,
	11: 0x805, 12: 0x1053, 13: 0x201b, 14: 0x4443, 15: 0x8003, 16: 0x1100b,
}

var bases [baseWidthMax + 1]struct {
	once sync.Once
	base
}

func baseOf(k int) *base {
	f := &bases[k].base
	bases[k].once.Do(func() {
		order := 1<<k - 1
		*f = base{k: k, order: order, exp: make([]uint16, 2*order), log: make([]uint16, order+1)}
		x := 1
		for i := range order {
			f.exp[i] = uint16(x)
			f.exp[i+order] = uint16(x)
			f.log[x] = uint16(i)
			x = x<<1 ^ moduli[k]&-(x>>(k-1))
		}
		for i := 0; f.trace(f.lambda) == 0; i++ {
			f.lambda = f.exp[i]
		}
	})
	return f
}

func (f *base) trace(a uint16) (sum uint16) {
	for range f.k {
		sum ^= a
		a = f.mul(a, a)
	}
	return sum
}

func (f *base) mul(a, b uint16) uint16 {
	if a == 0 || b == 0 {
		return 0
	}
	return f.exp[int(f.log[a])+int(f.log[b])]
}

// inverse needs a ≠ 0.
func (f *base) inverse(a uint16) uint16 { return f.exp[f.order-int(f.log[a])] }

// A Field is GF(2^width). An element of a wide one is a + bθ, with a in its low k bits and b above them.
type Field struct {
	base  *base
	width int
}

// FieldOf returns the field of a width that HasWidth allows.
func FieldOf(width int) Field { return Field{baseOf(BaseWidth(width)), width} }

func (f Field) split(e uint32) (a, b uint16) {
	return uint16(e & uint32(f.base.order)), uint16(e >> (f.base.k & 31))
}

func (f Field) join(a, b uint16) uint32 { return uint32(a) | uint32(b)<<(f.base.k&31) }

func (f Field) mul(x, y uint32) uint32 {
	if !IsWide(f.width) {
		return uint32(f.base.mul(uint16(x), uint16(y)))
	}
	a, b := f.split(x)
	c, d := f.split(y)
	low := f.base.mul(a, c)
	high := f.base.mul(b, d)
	return f.join(low^f.base.mul(high, f.base.lambda), f.base.mul(a^b, c^d)^low)
}

// inverse needs x ≠ 0. In a wide field, it is x's conjugate over their product, which lies in the base.
func (f Field) inverse(x uint32) uint32 {
	a, b := f.split(x)
	if b == 0 {
		return uint32(f.base.inverse(a))
	}
	conjugate := f.join(a^b, b)
	return f.mul(conjugate, uint32(f.base.inverse(uint16(f.mul(x, conjugate)))))
}

func (f Field) pow(x uint32, n int) uint32 {
	power := uint32(1)
	for ; n > 0; n >>= 1 {
		if n&1 != 0 {
			power = f.mul(power, x)
		}
		x = f.mul(x, x)
	}
	return power
}

// cellOf returns the cell whose element is e, if there is one. Cell i is x^i. In a wide
// field, cell h·(2^k − 1) + i is x^i·(θ + h), so a run of cells shares all but a factor from the base.
func (f Field) cellOf(e uint32) (cell uint32, ok bool) {
	a, b := f.split(e)
	switch {
	case !IsWide(f.width):
		return uint32(f.base.log[a]), a != 0
	case b == 0:
		return 0, false
	}
	run := f.base.mul(a, f.base.inverse(b))
	return uint32(run)*uint32(f.base.order) + uint32(f.base.log[b]), true
}
