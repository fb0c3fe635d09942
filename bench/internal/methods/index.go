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
	keys [][]byte
	// A slot holds the upper half of a key's hash, and below it the key's place
	// counted from 1. An empty slot is 0.
	slots []atomic.Uint64
}

func newIndex(keys [][]byte) *index {
	x := &index{keys: keys, slots: make([]atomic.Uint64, 2<<bits.Len(uint(len(keys))))}
	parallel.Spans(len(keys), func(_ *struct{}, lo, hi int) {
		for i := lo; i < hi; i++ {
			hash := xxh3.Hash(keys[i])
			entry := hash>>32<<32 | uint64(i+1)
			at := hash
			for !x.slot(at).CompareAndSwap(0, entry) {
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
		if entry == 0 {
			return -1
		}
		place := int(uint32(entry)) - 1
		if entry>>32 == hash>>32 && bytes.Equal(x.keys[place], key) {
			return place
		}
	}
}

// findAll appends the result of find for each key to places.
func (x *index) findAll(places []int, keys ...[]byte) []int {
	for _, key := range keys {
		places = append(places, x.find(key))
	}
	return places
}
