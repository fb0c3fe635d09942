package sketch

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

// slowMul multiplies polynomials bit by bit, without the tables.
func slowMul(w int, a, b uint16) uint16 {
	product := 0
	for bit := w - 1; bit >= 0; bit-- {
		if product <<= 1; product>>w != 0 {
			product ^= moduli[w]
		}
		product ^= int(a) * int(b>>bit&1)
	}
	return uint16(product)
}

func powerSums(f *field, cells []uint16, t int) []uint16 {
	sums := make([]uint16, t)
	for _, cell := range cells {
		for i := range sums {
			sums[i] ^= f.exp[int(cell)*(2*i+1)%f.order]
		}
	}
	return sums
}

func TestFields(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for w := MinWidth; w <= MaxWidth; w++ {
		f, order := fieldOf(w), 1
		for x := uint16(2); x != 1 && order <= f.order; x = slowMul(w, x, 2) {
			order++
		}
		if order != 1<<w-1 {
			t.Fatalf("the modulus of degree %d is not primitive: x has order %d", w, order)
		}
		for range 2000 {
			a, b := uint16(rng.IntN(1<<w)), uint16(rng.IntN(1<<w))
			if product := f.mul(a, b); product != slowMul(w, a, b) || b != 0 && f.div(product, b) != a {
				t.Fatalf("GF(2^%d) is wrong about %d × %d", w, a, b)
			}
		}
	}
}

// checkDecode holds decode to its law: within capacity it finds the cells, and
// beyond it either fails or finds a smaller set with the same syndromes.
func checkDecode(t *testing.T, f *field, cells []uint16, depth int) {
	t.Helper()
	sums := powerSums(f, cells, depth)
	got, ok := f.decode(sums)
	right := ok && slices.Equal(got, cells)
	if len(cells) > depth {
		right = !ok && got == nil || ok && len(got) <= depth && slices.Equal(powerSums(f, got, depth), sums)
	}
	if !right {
		t.Fatalf("GF(2^%d), %d syndromes: %v decodes to %v, %v", f.w, depth, cells, got, ok)
	}
}

func TestDecodeEverySmallSubset(t *testing.T) {
	for _, c := range []struct {
		w, most int
		depths  []int
	}{{4, 15, []int{1, 2, 3, 7, 15}}, {5, 4, []int{3, 4}}, {6, 3, []int{3}}} {
		if testing.Short() {
			c.most = 2
		}
		f := fieldOf(c.w)
		var extend func(cells []uint16, from int)
		extend = func(cells []uint16, from int) {
			for _, depth := range c.depths {
				checkDecode(t, f, cells, depth)
			}
			for cell := from; cell < f.order && len(cells) < c.most; cell++ {
				extend(append(cells, uint16(cell)), cell+1)
			}
		}
		extend(nil, 0)
	}
}

func TestDecodeInEveryField(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for w := MinWidth; w <= MaxWidth; w++ {
		f := fieldOf(w)
		for _, depth := range []int{1, 2, 5, 16, 63, MaxSyndromes} {
			for _, n := range []int{0, 1, depth / 2, depth - 1, depth, depth + 1, 3 * depth} {
				cells := make([]uint16, n)
				for i := range cells {
					cells[i] = uint16(rng.IntN(f.order))
				}
				slices.Sort(cells)
				checkDecode(t, f, slices.Compact(cells), depth)
			}
		}
	}
}

// A peer may send syndromes that no set has, with runs of zeros.
func TestDecodeAnySyndromes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		f := fieldOf(MinWidth + bits.TrailingZeros(rng.Uint()|1<<(MaxWidth-MinWidth)))
		sums, sparseness := make([]uint16, 1+rng.IntN(20)), 1+rng.IntN(10)
		for i := range sums {
			if rng.IntN(sparseness) == 0 {
				sums[i] = uint16(rng.IntN(f.order + 1))
			}
		}
		if cells, ok := f.decode(sums); ok && !slices.Equal(powerSums(f, cells, len(sums)), sums) {
			t.Fatalf("GF(2^%d): %v decodes to %v, which has other syndromes", f.w, sums, cells)
		}
	}
}
