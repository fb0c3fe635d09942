// Package ribbon is a homogeneous ribbon filter (Dillinger and Walzer, 2021).
// It never rejects a member, passes one stranger in 2^r, and takes little more
// than r bits a member.
//
// Each id hashes to a row: 128 coefficients over GF(2), starting at some slot.
// The filter is r random vectors orthogonal to every member's row. Zero is
// always a solution, so building cannot fail.
package ribbon

import (
	"math"
	"math/bits"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/wire"
)

// MaxBits bounds r.
const MaxBits = 48

const (
	width         = 128
	prefixBitsMax = 20
	saltMax       = 3
	golden        = 0x9e3779b97f4a7c15
)

// A Filter is cut into shards by the top bits of the id, so that each builds
// in cache and on a core of its own.
type Filter struct {
	seed       ids.Seed
	r          int
	prefixBits uint
	shards     []shard
}

type shard struct {
	slots int // zero for a shard with no members
	salt  uint64
	// words holds the r vectors, 64 slots at a time: words[b*r+j] is block b of
	// vector j. Two blocks of zeros follow, so a row may always load three.
	words []uint64
}

// A row's coefficients for slots start to start+127, lowest bit first.
type row struct{ lo, hi uint64 }

func (s *shard) row(seed ids.Seed, id *ids.ID) (start int, c row) {
	h := ids.Seed{seed[0] + s.salt, seed[1]}.Hash(id)
	c = row{ids.Mix(h+golden) | 1, ids.Mix(h - golden)}
	if s.slots >= width {
		return int(ids.Scale(h, uint64(s.slots-width+1))), c
	}
	c.lo &= 1<<min(s.slots, 64) - 1
	c.hi &= 1<<max(s.slots-64, 0) - 1
	return 0, c
}

// PassRate is the chance that the filter passes a stranger.
func (f *Filter) PassRate() float64 { return math.Ldexp(1, -f.r) }

// Test marks the indexes of the ids in v that pass.
func (f *Filter) Test(v ids.View) ids.Bitmap { return v.Test(f.passes) }

func (f *Filter) passes(id *ids.ID) bool {
	s := &f.shards[id.Hi()>>(64-f.prefixBits)]
	if s.slots == 0 {
		return false
	}
	start, c := s.row(f.seed, id)
	shift := uint(start & 63)
	c0 := c.lo << shift
	c1 := c.hi<<shift | c.lo>>(64-shift)
	c2 := c.hi >> (64 - shift)
	words := s.words[start>>6*f.r:]
	w0 := words[:f.r]
	w1 := words[f.r:][:f.r]
	w2 := words[2*f.r:][:f.r]
	// The vector at which a stranger first fails cannot be predicted. So the loop looks only
	// once, after six vectors, when nearly every stranger has failed.
	var odd int
	for j := range w0 {
		odd |= bits.OnesCount64(w0[j]&c0 ^ w1[j]&c1 ^ w2[j]&c2)
		if j == 5 && odd&1 != 0 {
			break
		}
	}
	return odd&1 == 0
}

// Write writes the filter without its seed, which both sides derive from the message's number.
func (f *Filter) Write(w *wire.Writer) {
	w.Int(f.r)
	w.Int(int(f.prefixBits))
	for _, s := range f.shards {
		w.Uint(uint64(s.slots)<<2 | s.salt)
		for at := 0; at < s.slots; at += 64 {
			for _, word := range s.words[at>>6*f.r:][:f.r] {
				w.Bits(word, uint(min(64, s.slots-at)))
			}
		}
	}
	w.Align()
}

// Read reads a filter of at most `most` members.
func Read(r *wire.Reader, seed ids.Seed, most int) *Filter {
	f := &Filter{seed: seed, r: r.Int("a ribbon's bits", 1, MaxBits)}
	// The padding of many tiny shards would outweigh the bytes received.
	f.prefixBits = uint(r.Int("a ribbon's shard bits", 0, min(prefixBitsMax, bits.Len(uint(most>>10)))))
	slotsLeft := 2 * uint64(most)
	for len(f.shards) < 1<<f.prefixBits && r.Err() == nil {
		head := r.Uint("a ribbon's shard size", 0, slotsLeft<<2|saltMax)
		s := shard{slots: int(head >> 2), salt: head & saltMax}
		slotsLeft -= head >> 2
		s.words = make([]uint64, 0, (min(s.slots, 2*shardMembers)/64+3)*f.r)
		for at := 0; at < s.slots && r.Err() == nil; at += 64 {
			for range f.r {
				s.words = append(s.words, r.Bits(uint(min(64, s.slots-at))))
			}
		}
		s.words = append(s.words, make([]uint64, 2*f.r)...)
		f.shards = append(f.shards, s)
	}
	r.Align()
	return f
}
