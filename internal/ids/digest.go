package ids

import (
	"slices"

	"github.com/zeebo/blake3"

	"github.com/setmeet/setmeet/internal/parallel"
)

// A Digest names a set of ids. Unlike an XOR or a sum of them, it cannot be
// matched by choosing elements.
type Digest [16]byte

// Digest hashes each non-empty shard of the top 8 bits, then those hashes.
func (v *View) Digest() Digest { return v.DigestWithout(View{}) }

// DigestWithout is the digest of v.Without(part), which it does not build.
func (v *View) DigestWithout(part View) Digest {
	type shard struct {
		top    int
		lo, hi int
		sum    []byte
	}
	var shards []shard
	for lo := 0; lo < v.Len(); {
		top := v.At(lo).Hi() >> 56
		hi := Gallop(v.Len(), lo, func(i int) bool { return v.At(i).Hi()>>56 > top })
		shards = append(shards, shard{top: int(top), lo: lo, hi: hi})
		lo = hi
	}
	parallel.Each(len(shards), func(buffer *[]ID, i int) {
		s := &shards[i]
		skip, skipEnd := part.Shard(s.top, 8)
		var members []ID
		if v.positions == nil && skip == skipEnd {
			members = v.list[s.lo:s.hi]
		} else {
			members = slices.Grow((*buffer)[:0], s.hi-s.lo)
			for lo := s.lo; lo < s.hi; skip++ {
				hi := s.hi
				if skip < skipEnd {
					hi = Gallop(s.hi, lo, func(i int) bool { return v.Position(i) >= part.Position(skip) })
				}
				members = v.gather(members, lo, hi)
				lo = hi + 1
			}
			*buffer = members
		}
		if len(members) > 0 {
			sum := blake3.Sum256(Bytes(members))
			s.sum = sum[:]
		}
	})
	sums := make([]byte, 0, 32*len(shards))
	for _, s := range shards {
		sums = append(sums, s.sum...)
	}
	return Digest(Of(sums))
}

// DigestWith returns the digest and the size of the union of v and some more sorted ids. It builds
// that only a shard at a time.
func (v *View) DigestWith(more []ID) (digest Digest, size int) {
	type buffers struct{ own, union []ID }
	added := All(more)
	var sums [256][]byte
	var sizes [256]int
	parallel.Each(len(sums), func(b *buffers, top int) {
		lo, hi := v.Shard(top, 8)
		b.own = v.gather(b.own[:0], lo, hi)
		lo, hi = added.Shard(top, 8)
		b.union = Merge(b.union[:0], b.own, more[lo:hi], nil)
		sizes[top] = len(b.union)
		if len(b.union) > 0 {
			sum := blake3.Sum256(Bytes(b.union))
			sums[top] = sum[:]
		}
	})
	for _, n := range sizes {
		size += n
	}
	return Digest(Of(slices.Concat(sums[:]...))), size
}

func (v *View) gather(dst []ID, lo, hi int) []ID {
	if v.positions == nil {
		return append(dst, v.list[lo:hi]...)
	}
	for _, position := range v.positions[lo:hi] {
		dst = append(dst, v.list[position])
	}
	return dst
}
