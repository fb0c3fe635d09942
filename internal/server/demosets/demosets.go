// Package demosets generates the sets that every server has, so that its page
// works with nothing uploaded. frontend/static/page/chores.js makes the same keys.
package demosets

import (
	"encoding/binary"
	"encoding/hex"
	"iter"
)

// Sizes has the number of keys of each set, by name. Each set begins with the keys of the smaller ones.
var Sizes = map[string]int{"sample-1k": 1000, "sample-100k": 100_000, "sample-1m": 1_000_000}

// KeySize is the length of every key, which is four words of eight hex digits between hyphens.
const KeySize = 4*8 + 3

// Keys yields the first n keys, in a buffer that is then reused.
func Keys(n int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var key []byte
		var word [4]byte
		for i := range uint32(n) {
			key = key[:0]
			for part := range uint32(4) {
				binary.BigEndian.PutUint32(word[:], scramble(4*i+part+1))
				key = hex.AppendEncode(key, word[:])
				key = append(key, '-')
			}
			if !yield(key[:KeySize]) {
				return
			}
		}
	}
}

// scramble is MurmurHash3's finalizer. It is a bijection, so no two keys are the same.
func scramble(x uint32) uint32 {
	x = (x ^ x>>16) * 0x85ebca6b
	x = (x ^ x>>13) * 0xc2b2ae35
	return x ^ x>>16
}
