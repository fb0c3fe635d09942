package ids

import (
	"math/rand/v2"
	"testing"
)

func TestGatherFindsWhatMarksOfMarked(t *testing.T) {
	const n = 20_001
	marked := func(i int) bool { return i%3 == 0 || i%7 == 0 }
	marks, rng := MarksOf(n, marked), rand.New(rand.NewPCG(1, 0))
	for _, length := range []int{0, 1, 63, 64, 65, 1000} {
		positions, want := make([]uint32, length), 0
		for i := range positions {
			positions[i] = rng.Uint32N(n)
		}
		got := marks.Gather(positions)
		for i, position := range positions {
			if got.Has(i) != marked(int(position)) {
				t.Fatalf("mark %d of %d, from position %d, is %v", i, length, position, got.Has(i))
			}
			if got.Has(i) {
				want++
			}
		}
		if got.Count() != want {
			t.Errorf("%d positions give %d marks, want %d", length, got.Count(), want)
		}
	}
}
