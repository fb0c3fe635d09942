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

// A sum is a whole BLAKE3 hash.
type sum = [32]byte

// A shard is the range of a view's indexes whose ids have the same top 8 bits.
type shard struct{ top, lo, hi int }

// DigestWithout is the digest of v.Without(part), which it does not build.
func (v *View) DigestWithout(part View) Digest {
	// Shards are hashed together until they have about so many ids, which fills the lanes.
	const runIDs = 8192
	shards := v.shards()
	runs := slices.Collect(slices.Chunk(shards, 1+runIDs*len(shards)/(v.Len()+1)))
	sums := make([][]sum, len(runs))
	parallel.Each(len(runs), func(buffer *[]ID, r int) {
		run := runs[r]
		texts := make([][]byte, 0, len(run))
		*buffer = (*buffer)[:0]
		for _, s := range run {
			skip, skipEnd := part.Shard(s.top, 8)
			if v.positions == nil && skip == skipEnd {
				texts = append(texts, Bytes(v.list[s.lo:s.hi]))
				continue
			}
			start := len(*buffer)
			*buffer = slices.Grow(*buffer, run[len(run)-1].hi-s.lo)
			*buffer = v.gatherWithout(*buffer, s, &part, skip, skipEnd)
			if len(*buffer) > start {
				texts = append(texts, Bytes((*buffer)[start:]))
			}
		}
		sums[r] = make([]sum, len(texts))
		sumEach(sums[r], texts)
	})
	joined := make([]byte, 0, len(sum{})*len(shards))
	for _, shardSum := range slices.Concat(sums...) {
		joined = append(joined, shardSum[:]...)
	}
	return Digest(Of(joined))
}

// shards returns those that are not empty.
func (v *View) shards() (shards []shard) {
	for lo := 0; lo < v.Len(); {
		top := v.At(lo).Hi() >> 56
		guess := min(lo+v.Len()/256, v.Len())
		hi := Gallop(v.Len(), guess, func(i int) bool { return v.At(i).Hi()>>56 > top })
		shards = append(shards, shard{int(top), lo, hi})
		lo = hi
	}
	return shards
}

// gatherWithout appends a shard's ids, less those that part has from skip up to skipEnd.
func (v *View) gatherWithout(dst []ID, s shard, part *View, skip, skipEnd int) []ID {
	lo := s.lo
	for ; skip < skipEnd; skip++ {
		at := part.Position(skip)
		if v.positions != nil {
			offset, _ := slices.BinarySearch(v.positions[lo:s.hi], uint32(at))
			at = lo + offset
		}
		dst = v.gather(dst, lo, at)
		lo = at + 1
	}
	return v.gather(dst, lo, s.hi)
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
