package intersect

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/setmeet/setmeet/internal/workload"
)

func TestASetDependsOnlyOnItsElements(t *testing.T) {
	for _, n := range []int{0, 1, 4096, 40_000} {
		elements := numbers(0, n)
		want := newParty(t, elements).set
		backwards, err := NewSet(func(yield func([]byte) bool) {
			var buffer []byte
			for _, element := range slices.Backward(slices.Repeat(elements, 2)) {
				if buffer = append(buffer[:0], element...); !yield(buffer) {
					return
				}
			}
		})
		if err != nil || want.Len() != n || !bytes.Equal(backwards.Bytes(), want.Bytes()) {
			t.Errorf("%d elements: order, repeats or a reused buffer changed the Set, with error %v", n, err)
		}

		var b Builder
		var wg sync.WaitGroup
		b.Grow(n / 2)
		for part := range slices.Chunk(elements, 1500) {
			wg.Go(func() { b.Add(part...) })
		}
		wg.Wait()
		built, err := b.Set()
		b.Add([]byte("next"))
		if next, _ := b.Set(); err != nil || next.Len() != 1 || !bytes.Equal(built.Bytes(), want.Bytes()) {
			t.Errorf("%d elements: a Builder made another Set, with error %v", n, err)
		}
	}
}

func TestTooManyElements(t *testing.T) {
	b := Builder{added: MaxLen}
	b.Add([]byte("one more"))
	_, err := b.Set()
	wantError(t, "Set", err, "at most 2000000000 elements")
}

func TestChangeEqualsBuildingAnew(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		odds := [3]float64{random.Float64(), random.Float64(), random.Float64()}
		var base, add, remove, want [][]byte
		for _, element := range numbers(0, random.IntN(60)) {
			var in [3]bool
			for i, list := range []*[][]byte{&base, &add, &remove} {
				if in[i] = random.Float64() < odds[i]; in[i] {
					*list = append(*list, element)
				}
			}
			if (in[0] || in[1]) && !in[2] {
				want = append(want, element)
			}
		}
		got, err := newParty(t, base).set.Change(newParty(t, add).set, newParty(t, remove).set)
		if err != nil || !bytes.Equal(got.Bytes(), newParty(t, want).set.Bytes()) {
			t.Fatalf("seed %d: got %d elements, want %d; %v", seed, got.Len(), len(want), err)
		}
	}
}

func TestIndexes(t *testing.T) {
	const n = 1500
	got := newParty(t, numbers(0, n)).set.Indexes([]int{7}, numbers(0, n+2)...)
	if len(got) != n+3 || got[0] != 7 || got[n+1] != -1 || got[n+2] != -1 {
		t.Fatalf("got %d indexes, from %d to %v", len(got), got[0], got[len(got)-2:])
	}
	for want, index := range slices.Sorted(slices.Values(got[1 : n+1])) {
		if index != want {
			t.Fatalf("no element has index %d", want)
		}
	}
}

func TestSetInOrder(t *testing.T) {
	var b Builder
	elements := slices.Repeat(numbers(0, 700), 2)
	for first := 0; first < len(elements); first += 100 {
		if got := b.Add(elements[first:][:100]...); got != first {
			t.Fatalf("element %d got the number %d", first, got)
		}
	}
	if set, indexes, err := b.SetInOrder(); err != nil || set.Len() != 700 || !slices.EqualFunc(indexes, set.Indexes(nil, elements...), func(a uint32, b int) bool { return int(a) == b }) {
		t.Errorf("the indexes are wrong, with error %v", err)
	}
}

func TestLoadSet(t *testing.T) {
	for _, n := range []int{0, 1, 500} {
		client, server := generate(t, 300, n, n/2, 1)
		before := newSession(client, server, Options{}, 1)
		before.runExact(t)
		// A mapped file need not put the ids on any boundary.
		flat := append([]byte{0}, server.set.Bytes()...)[1:]
		var err error
		if server.set, err = LoadSet(flat); err != nil || &server.set.Bytes()[0] != &flat[0] {
			t.Fatalf("%d elements: error %v, or the bytes were copied", n, err)
		}
		after := newSession(client, server, Options{}, 1)
		if after.runExact(t); after.transcript() != before.transcript() {
			t.Errorf("%d elements: the loaded Set sends other bytes", n)
		}
	}
}

func TestLoadSetRejects(t *testing.T) {
	good := newParty(t, numbers(0, 3)).set.Bytes()
	with := func(at int, b byte) []byte { return slices.Concat(good[:at], []byte{b}, good[at+1:]) }
	for name, c := range map[string]struct {
		flat []byte
		want string
	}{
		"nothing":            {nil, "not a prepared set"},
		"half a header":      {good[:headerSize-1], "not a prepared set"},
		"another file":       {with(0, 'S'), "not a prepared set"},
		"a later format":     {with(countAt-1, 2), "has format 2"},
		"cut short":          {good[:len(good)-1], "declares 3 elements"},
		"trailing bytes":     {slices.Concat(good, make([]byte, 16)), "declares 3 elements"},
		"a count that wraps": {with(countAt+7, 0x10), "declares 1152921504606846979 elements"},
	} {
		_, err := LoadSet(c.flat)
		wantError(t, name, err, c.want)
	}
}

func BenchmarkNewSet(b *testing.B) {
	elements, _, _ := workload.Workload{Mine: 1e6}.Elements(1)
	b.ReportAllocs()
	for b.Loop() {
		newParty(b, elements)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(len(elements)), "ns/element")
}
