package ids

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
)

func idOf(hi, lo uint64) (id ID) {
	binary.LittleEndian.PutUint64(id[:8], hi)
	binary.LittleEndian.PutUint64(id[8:], lo)
	return id
}

// Ids are unkeyed hashes, so whoever supplies elements can make them lumpy.
var spreads = map[string]func(*rand.Rand) ID{
	"uniform":        func(r *rand.Rand) ID { return idOf(r.Uint64(), r.Uint64()) },
	"12 bits shared": func(r *rand.Rand) ID { return idOf(0xabc<<52|r.Uint64()>>12, r.Uint64()) },
	"57 bits shared": func(r *rand.Rand) ID { return idOf(^(r.Uint64() >> 57), r.Uint64()) },
	"64 bits shared": func(r *rand.Rand) ID { return idOf(0, r.Uint64()) },
	"every scale":    func(r *rand.Rand) ID { return idOf(r.Uint64()>>r.UintN(64), r.Uint64()) },
	"repeats":        func(r *rand.Rand) ID { return idOf(Mix(r.Uint64N(300)), r.Uint64N(3)) },
}

func listOf(spread string, n int) []ID {
	rng, list := rand.New(rand.NewPCG(1, uint64(n))), make([]ID, n)
	for i := range list {
		list[i] = spreads[spread](rng)
	}
	return list
}

func TestSort(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5)) // so that the stripes are uneven
	for spread := range spreads {
		for _, n := range []int{0, 1, 2, 3, runMax, runMax + 1, 1000, leafMax, leafMax + 1, 200_000} {
			if testing.Short() && n >= leafMax && spread != "uniform" {
				continue
			}
			list := listOf(spread, n)
			want := slices.Compact(slices.SortedFunc(slices.Values(list), Compare))
			if !slices.Equal(Sort(slices.Clone(list)), want) {
				t.Errorf("%d ids, %s: not sorted and distinct", n, spread)
			}
			sorted, indexes := SortIndexed(slices.Clone(list))
			if !slices.Equal(sorted, want) || !slices.EqualFunc(list, indexes, func(id ID, i uint32) bool { return sorted[i] == id }) {
				t.Errorf("%d ids, %s: the indexes do not lead to the ids", n, spread)
			}
			seed, view := Seed{1, 2}, All(want)
			hashes := make([]uint64, len(want))
			for i := range want {
				hashes[i] = seed.Hash(&want[i])
			}
			if slices.Sort(hashes); !slices.Equal(view.SortedHashes(seed), hashes) {
				t.Errorf("%d ids, %s: the hashes are not in order", n, spread)
			}
		}
	}
}

// Ids in falling order leave each stripe with the wrong mix.
func TestSortOfOrderedIDs(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	want := Sort(listOf("every scale", 200_000))
	list := slices.Clone(want)
	slices.Reverse(list)
	for _, order := range []string{"reversed", "sorted"} {
		if !slices.Equal(Sort(list), want) {
			t.Errorf("a %s list is not sorted", order)
		}
	}
}

func TestLocate(t *testing.T) {
	for spread := range spreads {
		for _, n := range []int{0, 1, 2, 3, 100, 2000} {
			wanted := append(listOf(spread, 2*n), idOf(0, 0), idOf(1<<64-1, 1<<64-1))
			sorted := Sort(slices.Clone(wanted[:n]))
			at := make([]int, len(wanted))
			Locate(sorted, wanted, at)
			for i, id := range wanted {
				want, found := slices.BinarySearchFunc(sorted, id, Compare)
				if !found {
					want = -1
				}
				if at[i] != want {
					t.Fatalf("%d ids, %s: found %x at %d, want %d", n, spread, id, at[i], want)
				}
			}
		}
	}
}

func TestGallop(t *testing.T) {
	for n := range 40 {
		for want := 0; want <= n; want++ {
			for guess := 0; guess <= n; guess++ {
				probes := 0
				got := Gallop(n, guess, func(i int) bool {
					if probes++; i < 0 || i >= n {
						t.Fatalf("probed %d of %d", i, n)
					}
					return i >= want
				})
				if distance := max(want-guess, guess-want); got != want || probes > 2*bits.Len(uint(distance))+2 {
					t.Fatalf("n %d, guess %d: got %d in %d probes, want %d", n, guess, got, probes, want)
				}
			}
		}
	}
}

func BenchmarkSort(b *testing.B) {
	for _, spread := range []string{"uniform", "64 bits shared"} {
		unsorted := listOf(spread, 1e6)
		list := slices.Clone(unsorted)
		run := func(name string, sort func()) {
			b.Run(spread+"/"+name, func(b *testing.B) {
				for b.Loop() {
					copy(list, unsorted)
					sort()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(len(list)), "ns/id")
			})
		}
		run("Sort", func() { Sort(list) })
		run("SortIndexed", func() { SortIndexed(list) })
		run("slices.SortFunc", func() { slices.SortFunc(list, Compare) })
	}
}
