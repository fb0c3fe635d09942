package bch

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func widths() (all []int) {
	for width := range MaxWidth + 2 {
		if HasWidth(width) {
			all = append(all, width)
		}
	}
	return all
}

// slowBaseMul multiplies polynomials bit by bit, without the tables.
func slowBaseMul(k int, a, b uint16) uint16 {
	product := 0
	for bit := k - 1; bit >= 0; bit-- {
		product <<= 1
		if product>>k != 0 {
			product ^= moduli[k]
		}
		product ^= int(a) * int(b>>bit&1)
	}
	return uint16(product)
}

// slowMul multiplies (a + bθ)(c + dθ) term by term. In a narrow field, b and d are 0.
func slowMul(f Field, x, y uint32) uint32 {
	k := f.base.k
	a, b := f.split(x)
	c, d := f.split(y)
	thetaSquared := slowBaseMul(k, b, d)
	low := slowBaseMul(k, a, c) ^ slowBaseMul(k, thetaSquared, f.base.lambda)
	return f.join(low, slowBaseMul(k, a, d)^slowBaseMul(k, b, c)^thetaSquared)
}

// powerSums follows the definition of the syndromes.
func powerSums(f Field, cells []uint32, t int) []uint32 {
	sums := make([]uint32, t)
	order := uint32(f.base.order)
	for _, cell := range cells {
		power := uint32(f.base.exp[cell%order])
		if IsWide(f.width) {
			power = f.mul(power, f.join(uint16(cell/order), 1))
		}
		square := f.mul(power, power)
		for i := range sums {
			sums[i] ^= power
			power = f.mul(power, square)
		}
	}
	return sums
}

// randomCells returns at most n ascending cells. Some lie at the ends of runs, where halves of elements are 0 or 1.
func randomCells(rng *rand.Rand, f Field, n int) []uint32 {
	cells := make([]uint32, n)
	for i := range cells {
		cells[i] = uint32(rng.Uint64N(Cells(f.width)))
		if rng.IntN(8) == 0 {
			cells[i] = uint32((rng.Uint64N(3)*uint64(f.base.order) + Cells(f.width) - rng.Uint64N(2)) % Cells(f.width))
		}
	}
	slices.Sort(cells)
	return slices.Compact(cells)
}

func TestFields(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, width := range widths() {
		f := FieldOf(width)
		k := f.base.k
		order := 1
		for x := uint16(2); x != 1 && order <= f.base.order; x = slowBaseMul(k, x, 2) {
			order++
		}
		if order != 1<<k-1 {
			t.Fatalf("the modulus of degree %d is not primitive: x has order %d", k, order)
		}
		for root := range 1 << k {
			if f.base.mul(uint16(root), uint16(root)^1) == f.base.lambda {
				t.Fatalf("θ² = θ + λ has the root %d in GF(2^%d)", root, k)
			}
		}
		for range 1000 {
			a, b := uint32(rng.Uint64N(1<<width)), uint32(rng.Uint64N(1<<width))
			product := f.mul(a, b)
			if product != slowMul(f, a, b) || b != 0 && f.mul(product, f.inverse(b)) != a {
				t.Fatalf("GF(2^%d) is wrong about %d × %d", width, a, b)
			}
		}
	}
}

// docs/protocol.md lists these.
func TestLambdas(t *testing.T) {
	var got []uint16
	for width := baseWidthMax + 2; width <= MaxWidth; width += 2 {
		got = append(got, FieldOf(width).base.lambda)
	}
	if want := []uint16{1, 0x80, 1, 0x800, 1, 0x2000, 1, 0x2000}; !slices.Equal(got, want) {
		t.Errorf("got %#x, want %#x", got, want)
	}
}

// checkDecode holds Decode to its law: within capacity it finds the cells, and
// beyond it either fails or finds a smaller set with the same syndromes.
func checkDecode(t *testing.T, f Field, cells []uint32, depth int) {
	t.Helper()
	sums := powerSums(f, cells, depth)
	got, ok := f.Decode(sums, depth)
	right := ok && slices.Equal(got, cells)
	if len(cells) > depth {
		right = !ok && got == nil || ok && len(got) <= depth && slices.Equal(powerSums(f, got, depth), sums)
	}
	if !right {
		t.Fatalf("GF(2^%d), %d syndromes: %v decodes to %v, %v", f.width, depth, cells, got, ok)
	}
}

func TestDecodeEverySmallSubset(t *testing.T) {
	for _, c := range []struct {
		width, most int
		depths      []int
	}{{4, 15, []int{1, 2, 3, 7, 15}}, {5, 4, []int{3, 4}}, {6, 3, []int{3}}} {
		if testing.Short() {
			c.most = 2
		}
		f := FieldOf(c.width)
		var extend func(cells []uint32, from int)
		extend = func(cells []uint32, from int) {
			for _, depth := range c.depths {
				checkDecode(t, f, cells, depth)
			}
			for cell := from; cell < f.base.order && len(cells) < c.most; cell++ {
				extend(append(cells, uint32(cell)), cell+1)
			}
		}
		extend(nil, 0)
	}
}

func TestDecodeInEveryField(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, width := range widths() {
		f := FieldOf(width)
		for _, depth := range []int{1, 2, 5, 16, 63, MaxDepth(width)} {
			for _, n := range []int{0, 1, depth / 2, depth - 1, depth, depth + 1, 3 * depth} {
				checkDecode(t, f, randomCells(rng, f, n), depth)
			}
		}
	}
}

func TestASpareSyndromeExposesOverfullGroups(t *testing.T) {
	const depth, tries = 3, 600
	rng := rand.New(rand.NewPCG(1, 2))
	f := FieldOf(16)
	var wrong [2]int // with no spare, and with one
	for range tries {
		sums := powerSums(f, randomCells(rng, f, 10), depth)
		for spare := range wrong {
			if _, ok := f.Decode(sums, depth-spare); ok {
				wrong[spare]++
			}
		}
	}
	if wrong[0] < tries/12 || wrong[1] > 0 {
		t.Errorf("of %d overfull groups, %v decode without and with a spare", tries, wrong)
	}
}

// A peer may send syndromes that no set has, with runs of zeros.
func TestDecodeAnySyndromes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	all := widths()
	for range 5000 {
		f := FieldOf(all[rng.IntN(1+rng.IntN(len(all)))])
		sums := make([]uint32, 1+rng.IntN(1+rng.IntN(20)))
		sparseness := 1 + rng.IntN(10)
		for i := range sums {
			if rng.IntN(sparseness) == 0 {
				sums[i] = uint32(rng.Uint64N(1 << (f.width >> rng.IntN(2))))
			}
		}
		cells, ok := f.Decode(sums, len(sums))
		if ok && !slices.Equal(powerSums(f, cells, len(sums)), sums) {
			t.Fatalf("GF(2^%d): %v decodes to %v, which has other syndromes", f.width, sums, cells)
		}
	}
}
