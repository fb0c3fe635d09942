package diff

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"slices"
)

// A Spill is a temporary file for the differences that do not fit in memory.
type Spill interface {
	io.WriteCloser
	io.ReaderAt
}

// Storage says where differences wait until they are paired. With the zero value, they all
// stay in memory.
type Storage struct {
	// NewSpill is called once there are more than MemoryMax bytes of them.
	NewSpill  func() (Spill, error)
	MemoryMax int
}

// An entry is a value under a key. Entries are sorted by both, as bytes.
type entry struct{ key, value []byte }

func compareEntries(a, b entry) int {
	if order := bytes.Compare(a.key, b.key); order != 0 {
		return order
	}
	return bytes.Compare(a.value, b.value)
}

// An entry is packed as the lengths of its key and value, and then those.
const lengthsSize = 8

func appendEntry(packed []byte, key []byte, value ...[]byte) []byte {
	start := len(packed)
	packed = append(packed, make([]byte, lengthsSize)...)
	packed = appendInNaturalOrder(packed, key)
	keyEnd := len(packed)
	for _, part := range value {
		packed = append(packed, part...)
	}
	binary.LittleEndian.PutUint32(packed[start:], uint32(keyEnd-start-lengthsSize))
	binary.LittleEndian.PutUint32(packed[start+4:], uint32(len(packed)-keyEnd))
	return packed
}

// packedSize returns the size of the entry that begins with these lengths.
func packedSize(packed []byte) int {
	return lengthsSize + int(binary.LittleEndian.Uint32(packed)) + int(binary.LittleEndian.Uint32(packed[4:]))
}

func unpackEntry(packed []byte) entry {
	keyEnd := lengthsSize + int(binary.LittleEndian.Uint32(packed))
	return entry{packed[lengthsSize:keyEnd], packed[keyEnd:packedSize(packed)]}
}

// appendInNaturalOrder puts a 0 and its length before each run of digits. Then 9 sorts
// before 10, and different keys stay different.
func appendInNaturalOrder(dst, key []byte) []byte {
	const runMax = 255
	for at := 0; at < len(key); {
		end := at
		for end < len(key) && end-at < runMax && key[end]-'0' <= 9 {
			end++
		}
		if end > at {
			dst = append(dst, '0', byte(end-at))
		} else {
			end++
		}
		dst = append(dst, key[at:end]...)
		at = end
	}
	return dst
}

// A sorter takes any number of entries and gives them back in order. What does not fit in
// memory goes to a spill in sorted runs, which are merged at the end.
type sorter struct {
	storage Storage
	packed  []byte
	slots   []slot

	spill   Spill
	runEnds []int64
}

// A slot stands for an entry in memory. Its key's first bytes settle most comparisons without a
// look at the entry, which would miss the processor's cache.
type slot struct {
	high, low uint64
	at        int
}

const slotSize = 24

// add takes a value in several parts.
func (s *sorter) add(key []byte, value ...[]byte) error {
	start := len(s.packed)
	s.packed = appendEntry(s.packed, key, value...)
	return s.admit(start)
}

// addPacked takes entries from appendEntry.
func (s *sorter) addPacked(packed []byte) error {
	for len(packed) > 0 {
		size := packedSize(packed)
		start := len(s.packed)
		s.packed = append(s.packed, packed[:size]...)
		if err := s.admit(start); err != nil {
			return err
		}
		packed = packed[size:]
	}
	return nil
}

func (s *sorter) admit(at int) error {
	var start [16]byte
	copy(start[:], unpackEntry(s.packed[at:]).key)
	s.slots = append(s.slots, slot{binary.BigEndian.Uint64(start[:]), binary.BigEndian.Uint64(start[8:]), at})
	if s.storage.NewSpill == nil || len(s.packed)+slotSize*len(s.slots) <= s.storage.MemoryMax {
		return nil
	}
	return s.spillRun()
}

func (s *sorter) sortSlots() {
	slices.SortFunc(s.slots, func(a, b slot) int {
		switch {
		case a.high != b.high:
			return cmp.Compare(a.high, b.high)
		case a.low != b.low:
			return cmp.Compare(a.low, b.low)
		}
		return compareEntries(unpackEntry(s.packed[a.at:]), unpackEntry(s.packed[b.at:]))
	})
}

// each visits the entries in order, once. An entry lasts only as long as the visit.
func (s *sorter) each(visit func(entry) error) error {
	defer s.close()
	if s.spill != nil {
		return s.merge(visit)
	}
	s.sortSlots()
	for _, slot := range s.slots {
		if err := visit(unpackEntry(s.packed[slot.at:])); err != nil {
			return err
		}
	}
	return nil
}

// eachGroup visits the values of each key together.
func (s *sorter) eachGroup(visit func(values [][]byte) error) error {
	var key []byte
	var values [][]byte
	err := s.each(func(e entry) error {
		if len(values) > 0 && !bytes.Equal(e.key, key) {
			if err := visit(values); err != nil {
				return err
			}
			values = values[:0]
		}
		key = append(key[:0], e.key...)
		values = append(values, bytes.Clone(e.value))
		return nil
	})
	if err != nil || len(values) == 0 {
		return err
	}
	return visit(values)
}

func (s *sorter) close() {
	if s.spill != nil {
		_ = s.spill.Close() // Its data is no longer needed.
	}
	*s = sorter{storage: s.storage}
}
