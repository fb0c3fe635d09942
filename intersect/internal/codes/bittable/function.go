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

// weights returns 2^64 and 2^128 mod N.
func (f *Function) weights() [2]uint64 {
	word := bits.Rem64(1, 0, f.Cells)
	return [2]uint64{word, bits.Rem64(word, 0, f.Cells)}
}

// cell hashes the id as the number hi + 2^64·lo.
func (f *Function) cell(id *ids.ID, weights *[2]uint64) uint64 {
	x0, x1 := id.Hi(), id.Lo()
	s0, c := mulAdd(f.a[0], x0, f.b[0], 0)
	s1, c := mulAdd(f.a[1], x0, f.b[1], c)
	s2, s3 := mulAdd(f.a[2], x0, f.b[2], c)
	s1, c = mulAdd(f.a[0], x1, s1, 0)
	s2, c = mulAdd(f.a[1], x1, s2, c)
	s3, s4 := mulAdd(f.a[2], x1, s3, c)
	// 2^130 is 5, so what lies above it is added back four times and once.
	r0, r1, r2 := add(s0, s1, s2&3, s2&^3, s3, s4)
	r0, r1, r2 = add(r0, r1, r2, s2>>2|s3<<62, s3>>2|s4<<62, s4>>2)
	r0, r1, r2 = add(r0, r1, r2&3, 5*(r2>>2), 0, 0)
	if t0, t1, t2 := add(r0, r1, r2, 5, 0, 0); t2 > 3 { // p or more
		r0 = t0
		r1 = t1
		r2 = t2 & 3
	}
	hi, lo := bits.Mul64(r1, weights[0])
	lo, carry := bits.Add64(lo, r0, 0)
	lo, again := bits.Add64(lo, r2*weights[1], 0)
	return bits.Rem64(hi+carry+again, lo, f.Cells)
}

// mulAdd returns a·x + y + z, which always fits.
func mulAdd(a, x, y, z uint64) (lo, hi uint64) {
	hi, lo = bits.Mul64(a, x)
	lo, first := bits.Add64(lo, y, 0)
	lo, second := bits.Add64(lo, z, 0)
	return lo, hi + first + second
}

func add(x0, x1, x2, y0, y1, y2 uint64) (r0, r1, r2 uint64) {
	r0, carry := bits.Add64(x0, y0, 0)
	r1, carry = bits.Add64(x1, y1, carry)
	return r0, r1, x2 + y2 + carry
}
