package methods

import (
	"bytes"
	"math/bits"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/setmeet/setmeet/internal/parallel"
)

// An index finds distinct keys. It is built on every core, and is several times
// faster than a map, which would make the baselines look worse than they are.
type index struct {
	keys  [][]byte
	slots []atomic.Uint64 // half a hash, and the key's place from 1
}

func newIndex(keys [][]byte) *index {
	x := &index{keys, make([]atomic.Uint64, 2<<bits.Len(uint(len(keys))))}
	parallel.Spans(len(keys), func(_ *struct{}, lo, hi int) {
		for i := lo; i < hi; i++ {
			hash := xxh3.Hash(keys[i])
			for at := hash; !x.slot(at).CompareAndSwap(0, hash>>32<<32|uint64(i+1)); {
				at++
			}
		}
	})
	return x
}

func (x *index) slot(at uint64) *atomic.Uint64 { return &x.slots[at&uint64(len(x.slots)-1)] }

// find returns the key's place, or -1.
func (x *index) find(key []byte) int {
	hash := xxh3.Hash(key)
	for at := hash; ; at++ {
		entry := x.slot(at).Load()
		if place := int(uint32(entry)) - 1; entry == 0 || entry>>32 == hash>>32 && bytes.Equal(x.keys[place], key) {
			return place
		}
	}
}

func (x *index) findAll(places []int, keys ...[]byte) []int {
	for _, key := range keys {
		places = append(places, x.find(key))
	}
	return places
}
