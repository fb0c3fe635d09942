package ids

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

func TestCommonAgreesWithAMap(t *testing.T) {
	t.Parallel()
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 0))
		// With few bits in the first word, the ids crowd together and the second word decides.
		shift := []int{0, 40, 60, 64}[seed%4]
		odds := [2]float64{rng.Float64(), rng.Float64() * float64(seed%3)}
		var lists [2][]ID
		theirs := map[ID]bool{}
		for range rng.IntN(1 << rng.IntN(17)) {
			var id ID
			binary.LittleEndian.PutUint64(id[:], rng.Uint64()>>shift)
			binary.LittleEndian.PutUint64(id[8:], rng.Uint64())
			if rng.Float64() < odds[0] {
				lists[0] = append(lists[0], id)
			}
			if rng.Float64() < odds[1] {
				lists[1] = append(lists[1], id)
				theirs[id] = true
			}
		}
		mine := Sort(lists[0])
		marks := Common(mine, Sort(lists[1]))
		for i, id := range mine {
			if marks.Has(i) != theirs[id] {
				t.Fatalf("seed %d: id %d of %d is marked %v", seed, i, len(mine), marks.Has(i))
			}
		}
	}
}
