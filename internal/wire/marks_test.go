package wire

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func marksOf(values []uint64, universe int) []uint64 {
	marks := make([]uint64, (universe+63)/64)
	for _, value := range values {
		marks[value/64] |= 1 << (value % 64)
	}
	return marks
}

// Marks and Subset are one format. They write the same bytes, and agree on damaged ones too.
func TestMarksAreASubset(t *testing.T) {
	for seed := range uint64(3000) {
		rng := rand.New(rand.NewPCG(seed, 0))
		universe := rng.IntN(1 << rng.IntN(14))
		values := randomSubset(rng, rng.IntN(4*universe+1)>>rng.IntN(6), uint64(universe))
		size := []int{1, 7, MaxPayload}[seed%3]
		message := func(write func(*Writer)) []byte {
			stream := &reframer{size: size}
			w := NewWriter(stream)
			write(w)
			w.Uint(1<<64 - 1)
			if err := w.End(); err != nil {
				t.Fatal(err)
			}
			return stream.Bytes()
		}
		sent := message(func(w *Writer) { w.Marks(marksOf(values, universe), universe) })
		if !bytes.Equal(sent, message(func(w *Writer) { w.Subset(values, uint64(universe)) })) {
			t.Fatalf("seed %d: the bytes differ", seed)
		}
		if seed%2 == 1 {
			sent[rng.IntN(len(sent))] ^= 1 << rng.IntN(8)
		}

		fast := NewReader(bytes.NewReader(sent))
		fast.Begin()
		got := fast.Marks("a count", universe)
		slow := NewReader(bytes.NewReader(sent))
		slow.Begin()
		want := marksOf(slow.Subset("a count", uint64(universe), universe), universe)
		if (fast.Err() == nil) != (slow.Err() == nil) {
			t.Fatalf("seed %d: got the error %v, want %v", seed, fast.Err(), slow.Err())
		}
		if fast.Err() == nil && (!slices.Equal(got, want) || !bytes.Equal(fast.Rest(len(sent)), slow.Rest(len(sent)))) {
			t.Fatalf("seed %d: the marks differ, or end elsewhere", seed)
		}
	}
}
