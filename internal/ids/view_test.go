package ids

import (
	"encoding/hex"
	"slices"
	"testing"

	"github.com/zeebo/blake3"
)

func collect(v View) (list []ID) {
	for i := range v.Len() {
		list = append(list, *v.At(i))
	}
	return list
}

func TestOfIsBLAKE3(t *testing.T) {
	id := Of(nil)
	if got := hex.EncodeToString(id[:]); got != "af1349b9f5f9a1a6a0404dea36dcc949" || id.Hi() != 0xa6a1f9f5b94913af {
		t.Errorf("the empty element has id %s and high word %x", got, id.Hi())
	}
}

func TestHashDependsOnEveryBit(t *testing.T) {
	seen := map[uint64]bool{}
	for bit := range 256 {
		var words [4]uint64
		words[bit/64] = 1 << (bit % 64)
		id := idOf(words[0], words[1])
		// Flipping a bit of the seed is the same as flipping it in the id.
		seen[Seed{words[2], words[3]}.Hash(&id)] = true
	}
	if len(seen) != 128 || seen[Seed{}.Hash(&ID{})] {
		t.Errorf("128 bits gave %d hashes", len(seen))
	}
}

func TestViewsSelectLikeSlices(t *testing.T) {
	tests := map[string]func(*ID) bool{
		"all":  func(*ID) bool { return true },
		"none": func(*ID) bool { return false },
		"half": func(id *ID) bool { return id.Lo()&1 == 0 },
		"few":  func(id *ID) bool { return id.Lo()>>8%50 == 0 },
	}
	for _, n := range []int{0, 1, 63, 64, 65, 9000} {
		list := Sort(listOf("uniform", n))
		all := All(list)
		for outerName, outer := range tests {
			for innerName, inner := range tests {
				wide := keep(all, outer)
				narrow := keep(wide, inner)
				var kept, rest []ID
				var positions []int
				for i, id := range list {
					if outer(&id) && inner(&id) {
						kept, positions = append(kept, id), append(positions, i)
					} else if outer(&id) {
						rest = append(rest, id)
					}
				}
				marks := narrow.Positions(n)
				if !slices.Equal(collect(narrow), kept) || !slices.Equal(collect(wide.Without(narrow)), rest) ||
					!slices.Equal(slices.Collect(marks.All()), positions) || marks.Count() != len(kept) {
					t.Errorf("%s of %s of %d ids: the wrong ones are selected", innerName, outerName, n)
				}
				if own := keep(all, outer); !slices.Equal(collect(own.Shrunk(own.Test(inner))), kept) {
					t.Errorf("%s of %s of %d ids: the wrong ones are left in place", innerName, outerName, n)
				}
				if others := All(rest); wide.DigestWithout(narrow) != others.Digest() {
					t.Errorf("%s of %s of %d ids: the others have the wrong digest", innerName, outerName, n)
				}
			}
		}
	}
}

func TestShardsCoverTheView(t *testing.T) {
	for spread := range spreads {
		v := All(Sort(listOf(spread, 500)))
		for _, bits := range []uint{0, 1, 9} {
			next := 0
			for prefix := range 1 << bits {
				lo, hi := v.Shard(prefix, bits)
				for ; next < v.Len() && v.At(next).Hi()>>(64-bits) == uint64(prefix); next++ {
					lo++
				}
				if lo != next || hi != next {
					t.Fatalf("%s: shard %d of %d bits has the wrong range", spread, prefix, bits)
				}
			}
		}
	}
}

func TestDigestFollowsItsDefinition(t *testing.T) {
	for spread := range spreads {
		for _, n := range []int{0, 1, 2, 1500, 40_000} {
			all := All(Sort(listOf(spread, n)))
			for _, v := range []View{all, keep(all, func(id *ID) bool { return id.Lo()&1 == 0 })} {
				var shards [256][]byte
				for _, id := range collect(v) {
					shards[id[7]] = append(shards[id[7]], id[:]...)
				}
				var sums []byte
				for _, shard := range shards {
					if sum := blake3.Sum256(shard); shard != nil {
						sums = append(sums, sum[:]...)
					}
				}
				if v.Digest() != Digest(Of(sums)) {
					t.Errorf("%d of %d ids, %s: the wrong digest", v.Len(), n, spread)
				}
			}
		}
	}
}

func keep(v View, pass func(*ID) bool) View { return v.Marked(v.Test(pass)) }
