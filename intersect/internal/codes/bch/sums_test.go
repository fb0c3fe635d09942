package bch

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSumsFollowTheDefinition(t *testing.T) {
	const origin = 1 << 40
	rng := rand.New(rand.NewPCG(1, 2))
	for _, width := range widths() {
		f := FieldOf(width)
		cells := randomCells(rng, f, 300)
		want := powerSums(f, cells, MaxDepth(width))
		var numbered []uint64
		for _, cell := range cells {
			numbered = append(numbered, origin+uint64(cell))
		}
		for _, span := range [][2]int{{0, 1}, {0, 4}, {3, 5}, {len(want) - 9, 9}} {
			first, count := span[0], span[1]
			// So many cells make a table of powers, and so few do not.
			for _, expected := range []int{0, math.MaxInt32} {
				got := make([]uint32, count)
				f.Summer(first, count, expected).Add(got, numbered, origin)
				if !slices.Equal(got, want[first:][:count]) {
					t.Errorf("GF(2^%d), %d syndromes from %d, for %d cells: got %v", width, count, first, expected, got)
				}
			}
		}
	}
}
