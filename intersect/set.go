package intersect

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/intersect/internal/codes/gauge"
)

// MaxLen is the most elements, repeats included, that a Set can be built from.
const MaxLen = 2_000_000_000

var errTooLarge = fmt.Errorf("a set may have at most %d elements", MaxLen)

// A Set is a set of elements prepared for intersection. It holds a 16-byte id
// for each and not the elements themselves. It never changes, so any number of
// sessions may use it at once.
type Set struct {
	flat   []byte
	sorted []ids.ID
	digest func() ids.Digest
	gauge  func() *gauge.Gauge
}

// The flat form is this header and then the sorted ids.
const (
	magic      = "setmeet\x01" // the last byte is the format's version
	countAt    = len(magic)
	digestAt   = countAt + 8
	gaugeAt    = digestAt + len(ids.Digest{})
	headerSize = gaugeAt + 8*gauge.MaxLevels
	headerIDs  = headerSize / ids.Size
)

// seal makes a Set of sorted ids that lie in room, after space for a header.
func seal(room, sorted []ids.ID) *Set {
	s := &Set{flat: ids.Bytes(room[:headerIDs+len(sorted)]), sorted: sorted}
	// A client seldom needs the digest of its whole set, and two local sets need no gauge either.
	s.digest = sync.OnceValue(func() ids.Digest {
		all := ids.All(sorted)
		digest := all.Digest()
		copy(s.flat[digestAt:], digest[:])
		return digest
	})
	s.gauge = sync.OnceValue(func() *gauge.Gauge {
		levels := gauge.Of(sorted)
		for level, word := range levels {
			binary.LittleEndian.PutUint64(s.flat[gaugeAt+8*level:], word)
		}
		return &levels
	})
	copy(s.flat, magic)
	binary.LittleEndian.PutUint64(s.flat[countAt:], uint64(s.Len()))
	return s
}

// LoadSet returns the Set whose Bytes are flat, without copying or reading the
// ids, so flat may be a mapped file. It checks only the header and the length:
// whoever stores the bytes must guard them against damage. They must not change
// while the Set is in use.
func LoadSet(flat []byte) (*Set, error) {
	const versionAt = len(magic) - 1
	if len(flat) < headerSize || string(flat[:versionAt]) != magic[:versionAt] {
		return nil, errors.New("not a prepared set")
	}
	if flat[versionAt] != magic[versionAt] {
		return nil, fmt.Errorf("the prepared set has format %d; this version reads format %d", flat[versionAt], magic[versionAt])
	}
	count := binary.LittleEndian.Uint64(flat[countAt:])
	if count > MaxLen || count*ids.Size != uint64(len(flat)-headerSize) {
		return nil, fmt.Errorf("the prepared set declares %d elements but is %d bytes long", count, len(flat))
	}
	s := &Set{flat: flat, sorted: ids.FromBytes(flat[headerSize:])}
	digest := ids.Digest(flat[digestAt:gaugeAt])
	s.digest = func() ids.Digest { return digest }
	var levels gauge.Gauge
	for level := range levels {
		levels[level] = binary.LittleEndian.Uint64(flat[gaugeAt+8*level:])
	}
	s.gauge = func() *gauge.Gauge { return &levels }
	return s, nil
}

// Bytes returns the Set's own memory, for LoadSet. It is the same on every
// machine, and must not be changed.
func (s *Set) Bytes() []byte {
	// Each of these fills in its part of the header.
	s.digest()
	s.gauge()
	return s.flat
}

// Len returns the number of distinct elements.
func (s *Set) Len() int { return len(s.sorted) }

// Change returns a new Set that also has the elements of add, and lacks those of
// remove even if add has them. It merges ids, and hashes no element again.
func (s *Set) Change(add, remove *Set) (*Set, error) {
	room := ids.Merge(make([]ids.ID, headerIDs, headerIDs+s.Len()+add.Len()), s.sorted, add.sorted, remove.sorted)
	if len(room)-headerIDs > MaxLen {
		return nil, errTooLarge
	}
	return seal(room, room[headerIDs:]), nil
}

// Indexes appends to dst each element's index in the Set, which is below Len,
// or -1 for an element that it lacks. It is faster for many than one at a time.
func (s *Set) Indexes(dst []int, elements ...[]byte) []int {
	var hashed [256]ids.ID
	for batch := range slices.Chunk(elements, len(hashed)) {
		ids.OfEach(hashed[:], batch)
		dst = append(dst, make([]int, len(batch))...)
		ids.Locate(s.sorted, hashed[:len(batch)], dst[len(dst)-len(batch):])
	}
	return dst
}
