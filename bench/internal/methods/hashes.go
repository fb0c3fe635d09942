package methods

import (
	"math"

	"github.com/zeebo/xxh3"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect"
)

// hashes lists 64-bit hashes as Rice-coded gaps. XXH3 is the fastest hash that
// would do, though keys can be chosen to collide in it.
var hashes = oneWay(
	Info{
		Name: "hashes", Role: Baseline, Brief: "sends a hash of each key",
		About: "In hashes, the smaller side sends Rice-coded 64-bit XXH3 hashes, which chosen keys could fool, and gets a bitmap back.",
	},
	ListHashes, MatchHashes)

// ListHashes prepares to send the hashes of the keys.
func ListHashes(keys [][]byte) Lister {
	entries := sortBy(keys, hash64)
	return func(out *wire.Writer) ([]int32, int) {
		values := make([]uint64, 0, len(keys))
		ranks := make([]int32, len(keys))
		for i := range entries {
			if i == 0 || entries[i].Hi() != entries[i-1].Hi() {
				values = append(values, entries[i].Hi())
			}
			ranks[entries[i].Lo()] = int32(len(values) - 1)
		}
		out.Subset(values, math.MaxUint64)
		return ranks, len(values)
	}
}

// MatchHashes prepares to answer a list of hashes.
func MatchHashes(keys [][]byte) Matcher {
	entries := sortBy(keys, hash64)
	return func(in *wire.Reader) (bitmap []byte, shared []bool) {
		shared = make([]bool, len(keys))
		at := 0
		for rank, value := range in.Subset("a count of hashes", math.MaxUint64, intersect.MaxLen) {
			at = ids.Gallop(len(entries), at, func(i int) bool { return entries[i].Hi() >= value })
			bitmap = appendBit(bitmap, rank, at < len(entries) && entries[at].Hi() == value)
			for at < len(entries) && entries[at].Hi() == value {
				shared[entries[at].Lo()] = true
				at++
			}
		}
		return bitmap, shared
	}
}

// hash64 stays below the largest word, which is the list's exclusive bound.
func hash64(key []byte) uint64 { return min(xxh3.Hash(key), math.MaxUint64-1) }
