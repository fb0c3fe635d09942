package bittable

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/wire"
)

func number(words ...uint64) *big.Int {
	n := new(big.Int)
	for _, word := range slices.Backward(words) {
		n.Lsh(n, 64).Or(n, new(big.Int).SetUint64(word))
	}
	return n
}

func TestCellAgainstBigIntegers(t *testing.T) {
	p := number(1<<64-5, 1<<64-1, 3)
	if !p.ProbablyPrime(20) || p.BitLen() <= 8*ids.Size {
		t.Fatalf("%v is no prime above the ids", p)
	}
	random := rand.New(rand.NewPCG(1, 2))
	word := func() uint64 {
		return []uint64{0, 1, 5, 1<<64 - 6, 1<<64 - 5, 1<<64 - 1, random.Uint64()}[random.IntN(7)]
	}
	for range 200_000 {
		f := Function{residue{word(), word(), word() & 3}, residue{word(), word(), word() & 3}, 1 + word()%MaxCells}
		a, b := number(f.a[:]...), number(f.b[:]...)
		if f.valid() != (a.Sign() > 0 && a.Cmp(p) < 0 && b.Cmp(p) < 0) {
			t.Fatalf("%+v: valid is %v", f, f.valid())
		}
		var id ids.ID
		number(word(), word()).FillBytes(id[:])
		want := a.Mul(a, number(id.Hi(), id.Lo()))
		if want.Add(want, b).Mod(want, p).Mod(want, number(f.Cells)); f.valid() && f.cell(&id, new(f.weights())) != want.Uint64() {
			t.Fatalf("%+v of %x: got %d, want %v", f, id, f.cell(&id, new(f.weights())), want)
		}
	}
}

func TestATableIsPlainBits(t *testing.T) {
	var list []ids.ID
	for i := range 200 {
		list = append(list, ids.Of([]byte{byte(i)}))
	}
	for _, cells := range []uint64{1, 7, 8, 200, 8<<20 + 1, 20_000_001} {
		f := Draw(ids.Seed{cells}, cells)
		want := make([]byte, Bytes(cells))
		for i := range list[:100] {
			want[f.cell(&list[i], new(f.weights()))/8] |= 1 << (f.cell(&list[i], new(f.weights())) % 8)
		}
		var stream bytes.Buffer
		w, r := wire.NewWriter(&stream), wire.NewReader(&stream)
		f.Write(w)
		Build(ids.All(list[:100]), f).Write(w)
		err := w.End()
		r.Begin()
		if read := Read(r, 0); err != nil || read != f || !bytes.Equal(r.Append(nil, len(want)), want) || r.More() {
			t.Errorf("%d cells: the table changed on the way: %v, %v", cells, err, r.Err())
		}
		left := Build(ids.All(list), f).Eliminate(want)
		if left.Len() < 100 || left.Position(99) != 99 || cells > 1e6 && left.Len() > 100 {
			t.Errorf("%d cells: %d are left", cells, left.Len())
		}
	}
}
