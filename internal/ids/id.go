// Package ids holds the 128-bit names that stand for elements, and the sorted
// lists of them that every step of the protocol works on.
package ids

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Size is the length of an ID in bytes.
const Size = 16

// An ID is the first 128 bits of an element's BLAKE3 hash. It is plain bytes,
// so a list of them is the same in memory, on disk and on every processor.
type ID [Size]byte

// Hi is the word that ids are ordered and sharded by.
func (id *ID) Hi() uint64 { return binary.LittleEndian.Uint64(id[:8]) }

// Lo is the word that breaks ties.
func (id *ID) Lo() uint64 { return binary.LittleEndian.Uint64(id[8:]) }

// Compare orders ids by Hi, then Lo.
func Compare(a, b ID) int {
	return cmp.Or(cmp.Compare(a.Hi(), b.Hi()), cmp.Compare(a.Lo(), b.Lo()))
}

func less(a, b *ID) bool {
	return a.Hi() < b.Hi() || a.Hi() == b.Hi() && a.Lo() < b.Lo()
}

// Bytes returns the memory of a list, without copying it.
func Bytes(list []ID) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(list))), len(list)*Size)
}

// FromBytes is the inverse of Bytes. An ID needs no alignment.
func FromBytes(data []byte) []ID {
	return unsafe.Slice((*ID)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/Size)
}

// A Seed selects one hash function over ids.
type Seed [2]uint64

// Hash depends on all 128 bits, so ids that collide under one seed part under
// the next, however they were chosen.
func (s Seed) Hash(id *ID) uint64 {
	return Mix(Mix(id.Hi()^s[0]) + (id.Lo() ^ s[1]))
}

// Mix is the SplitMix64 finalizer, a bijection.
func Mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Scale maps a uniform word to [0, n), keeping order.
func Scale(word, n uint64) uint64 {
	hi, _ := bits.Mul64(word, n)
	return hi
}
