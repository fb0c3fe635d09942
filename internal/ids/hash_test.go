package ids

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func randomElements(seed uint64, n int, length func(i int) int) [][]byte {
	source, elements := rand.NewChaCha8([32]byte{byte(seed)}), make([][]byte, n)
	for i := range elements {
		elements[i] = make([]byte, length(i))
		_, _ = source.Read(elements[i])
	}
	return elements
}

func TestEveryKernelAgreesWithOf(t *testing.T) {
	for _, way := range append([]kernel{{"OfEach", OfEach}}, kernels...) {
		t.Run(way.name, func(t *testing.T) { agreesWithOf(t, way) })
	}
}

func agreesWithOf(t *testing.T, way kernel) {
	check := func(elements [][]byte) {
		t.Helper()
		got := make([]ID, len(elements)+1)
		way.hash(got, elements)
		for i, element := range elements {
			if got[i] != Of(element) {
				t.Fatalf("element %d of %d, with %d bytes, has the id %x, want %x", i, len(elements), len(element), got[i], Of(element))
			}
		}
		if got[len(elements)] != (ID{}) {
			t.Fatal("it wrote beyond the elements")
		}
	}
	for length := range 1100 {
		check(randomElements(0, 17, func(int) int { return length }))
	}
	// These have trees of every shape up to 35 chunks, which end at a chunk's edge and beside it.
	for chunks := range 35 {
		check(randomElements(0, 9, func(i int) int { return (chunks+1)*1024 + i%3 - 1 }))
	}
	check(randomElements(0, 300, func(i int) int { return 1000 + 29*i }))
	check(randomElements(0, 3, func(i int) int { return 300_000 * i }))
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		longest := 1 << rng.IntN(15)
		check(randomElements(seed, int(seed%40), func(int) int { return rng.IntN(longest + 1) }))
	}
}

func BenchmarkHash(b *testing.B) {
	for _, length := range []int{9, 32, 64, 200, 1500, 4096, 65536} {
		elements := randomElements(0, min(2048, 1<<19/length), func(int) int { return length })
		dst := make([]ID, len(elements))
		for _, way := range append([]kernel{{"Of", oneByOne}}, kernels...) {
			b.Run(fmt.Sprintf("%dB/%s", length, way.name), func(b *testing.B) {
				for b.Loop() {
					way.hash(dst, elements)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(elements)), "ns/key")
			})
		}
	}
}
