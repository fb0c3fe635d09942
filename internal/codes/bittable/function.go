package bittable

import (
	"encoding/binary"
	"math/bits"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/wire"
)

// A Function is Carter and Wegman's (ax + b mod p) mod N. The prime is
// p = 2^130 − 5: above every id, and easy to reduce by.
type Function struct {
	a, b  residue // a is not zero
	Cells uint64  // N
}

// A residue is below p. Its words are lowest first.
type residue [3]uint64

func (r residue) valid() bool { return r[2] < 3 || r[2] == 3 && (r[1] != 1<<64-1 || r[0] < 1<<64-5) }

// Draw picks the function that a seed stands for, uniformly.
func Draw(seed ids.Seed, cells uint64) Function {
	material := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, seed[0]), seed[1])
	for {
		var words [6]uint64
		for i := range words {
			material = append(material, 0)
			id := ids.Of(material)
			words[i] = id.Hi()
		}
		f := Function{residue{words[0], words[1], words[2] & 3}, residue{words[3], words[4], words[5] & 3}, cells}
		if f.valid() {
			return f
		}
	}
}

func (f *Function) valid() bool { return f.a.valid() && f.b.valid() && f.a != residue{} }

// Write sends the function's description.
func (f *Function) Write(w *wire.Writer) {
	w.Uint(f.Cells)
	for _, r := range []residue{f.a, f.b} {
		w.Bits(r[0], 64)
		w.Bits(r[1], 64)
		w.Bits(r[2], 8)
	}
}

// Read is the inverse of Write, for a function of at least so many cells.
func Read(r *wire.Reader, least uint64) (f Function) {
	f.Cells = r.Uint("a table size", max(least, 1), MaxCells)
	for _, to := range []*residue{&f.a, &f.b} {
		*to = residue{r.Bits(64), r.Bits(64), r.Bits(8)}
	}
	if !f.valid() {
		r.Reject("a hash function outside Carter and Wegman's class")
	}
	return f
}

// cell hashes the id as the number hi + 2^64·lo.
func (f *Function) cell(id *ids.ID) uint64 {
	sum := [5]uint64{f.b[0], f.b[1], f.b[2]}
	for i, x := range [2]uint64{id.Hi(), id.Lo()} {
		var carry uint64
		for j, a := range f.a {
			hi, lo := bits.Mul64(a, x)
			lo, c := bits.Add64(lo, carry, 0)
			hi += c
			sum[i+j], c = bits.Add64(sum[i+j], lo, 0)
			carry = hi + c
		}
		sum[i+3] = carry
	}
	// 2^130 is 5, so what lies above it is added back four times and once.
	above := residue{sum[2] &^ 3, sum[3], sum[4]}
	r := add(add(residue{sum[0], sum[1], sum[2] & 3}, above), residue{above[0]>>2 | above[1]<<62, above[1]>>2 | above[2]<<62, above[2] >> 2})
	r = add(residue{r[0], r[1], r[2] & 3}, residue{5 * (r[2] >> 2)})
	if !r.valid() {
		r = add(r, residue{5})
		r[2] &= 3
	}
	_, rest := bits.Div64(r[2]%f.Cells, r[1], f.Cells)
	_, rest = bits.Div64(rest, r[0], f.Cells)
	return rest
}

func add(x, y residue) residue {
	lo, carry := bits.Add64(x[0], y[0], 0)
	mid, carry := bits.Add64(x[1], y[1], carry)
	return residue{lo, mid, x[2] + y[2] + carry}
}
