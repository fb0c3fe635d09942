package ribbon

import (
	"math/bits"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
)

// shardMembers is the most that a shard holds on average.
const shardMembers = 1 << 14

// Slots returns how many slots of r bits a shard of n members takes. With fewer,
// some stretch of rows spans its slots and passes every stranger that lands there.
func Slots(n float64, r int) float64 {
	return n*(1+(4+float64(r)/4)/width) + float64(r) + 4
}

// Build returns the filter of the ids in v, with r bits a slot.
func Build(v ids.View, r int, seed ids.Seed) *Filter {
	prefixBits := uint(bits.Len(uint(v.Len() / shardMembers)))
	f := &Filter{seed, r, prefixBits, make([]shard, 1<<prefixBits)}
	parallel.Each(len(f.shards), func(rows *[]row, p int) {
		lo, hi := v.Shard(p, prefixBits)
		if lo == hi {
			return
		}
		s := &f.shards[p]
		s.slots = int(Slots(float64(hi-lo), r))
		for ; ; s.salt++ {
			*rows = append((*rows)[:0], make([]row, s.slots)...)
			independent := true
			for i := lo; i < hi; i++ {
				start, c := s.row(seed, v.At(i))
				independent = eliminate(*rows, start, c) && independent
			}
			// A dependent row is the sign of a crowded stretch: the filter would be
			// correct, but pass too much.
			if independent || s.salt == saltMax {
				break
			}
		}
		s.solve(*rows, r, seed[1]+uint64(p))
	})
	return f
}

// eliminate adds a row to a system in echelon form, where rows[i] is zero or
// starts at slot i. It reports whether the row was independent of the others.
func eliminate(rows []row, at int, c row) bool {
	for {
		pivot := &rows[at]
		if pivot.lo == 0 {
			*pivot = c
			return true
		}
		c.lo ^= pivot.lo
		c.hi ^= pivot.hi
		if c.lo == 0 {
			if c.hi == 0 {
				return false
			}
			c, at = row{c.hi, 0}, at+64
		}
		skip := uint(bits.TrailingZeros64(c.lo))
		c = row{c.lo>>(skip&63) | c.hi<<1<<((63-skip)&63), c.hi >> (skip & 63)}
		at += int(skip)
	}
}

// solve substitutes backwards, giving the free slots random bits.
func (s *shard) solve(rows []row, r int, random uint64) {
	s.words = make([]uint64, ((s.slots+63)/64+2)*r)
	windows := make([]row, r) // each vector's 128 bits from the current slot on
	for at := s.slots - 1; at >= 0; at-- {
		c := rows[at]
		var free uint64
		if c.lo == 0 {
			random += golden
			free = ids.Mix(random)
		}
		for j := range windows {
			w := &windows[j]
			lo, hi := w.lo<<1, w.hi<<1|w.lo>>63
			w.lo = lo | (uint64(bits.OnesCount64(lo&c.lo^hi&c.hi))^free)&1
			w.hi = hi
			free >>= 1
		}
		if at&63 == 0 {
			for j, w := range windows {
				s.words[at>>6*r+j] = w.lo
			}
		}
	}
}
