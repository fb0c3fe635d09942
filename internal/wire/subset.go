package wire

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// riceBits is the Rice parameter for count values below universe: the floor of
// log2 of the mean gap. Deriving it, where a peer could name it, bounds all the
// unary parts together by twice the count.
func riceBits(count int, universe uint64) uint {
	if count == 0 {
		return 0
	}
	return uint(bits.Len64((universe-uint64(count))/uint64(count)|1) - 1)
}

// Subset writes distinct ascending values below universe as Rice-coded gaps,
// in about log2(universe/len(values)) + 1.5 bits each.
func (w *Writer) Subset(values []uint64, universe uint64) {
	w.BeginSubset(len(values), universe).Add(values)
	w.Align()
}

// A SubsetWriter takes a subset's values a part at a time.
type SubsetWriter struct {
	*Writer
	k    uint
	next uint64 // the least value that may follow
}

// BeginSubset is Subset for values that are not all at hand. Exactly count must be added.
func (w *Writer) BeginSubset(count int, universe uint64) *SubsetWriter {
	w.Int(count)
	return &SubsetWriter{Writer: w, k: riceBits(count, universe)}
}

// Add writes the next values.
func (s *SubsetWriter) Add(values []uint64) {
	for len(values) > 0 {
		const most = 1024 // so that a frame leaves as soon as it is full
		if values = values[s.addShort(values[:min(len(values), most)]):]; len(values) == 0 {
			return
		}
		gap := values[0] - s.next
		zeros := gap >> s.k
		for ; zeros > 63; zeros -= 64 {
			s.Bits(0, 64)
		}
		s.Bits(1<<zeros, uint(zeros)+1)
		s.Bits(gap&(1<<s.k-1), s.k)
		s.next, values = values[0]+1, values[1:]
	}
}

// addShort writes values for as long as their codes fit a word, with no branch to
// mispredict. It returns how many that was.
func (s *SubsetWriter) addShort(values []uint64) (n int) {
	at := len(s.pending)
	out := slices.Grow(s.pending, 8*len(values)+16)
	out = out[:cap(out)]
	word := s.word
	used := s.used
	next := s.next
	k := s.k & 63
	for ; ; n++ {
		binary.LittleEndian.PutUint64(out[at:], word)
		at += int(used >> 3)
		word >>= used & 56
		used &= 7
		if n == len(values) {
			break
		}
		gap := values[n] - next
		zeros := gap >> k
		if k > 55 || zeros > uint64(55-k) {
			break
		}
		word |= (gap&(1<<k-1)<<1 | 1) << ((uint(zeros) + used) & 63)
		used = used + uint(zeros) + 1 + k
		next = values[n] + 1
	}
	s.pending = out[:at]
	s.word = word
	s.used = used
	s.next = next
	s.spill()
	return n
}

// Subset reads at most `most` values that Writer.Subset wrote.
func (r *Reader) Subset(name string, universe uint64, most int) []uint64 {
	return r.BeginSubset(name, universe, most).Rest()
}

// A SubsetReader yields a subset's values a part at a time.
type SubsetReader struct {
	*Reader
	Count int // Count is how many values the subset has.

	due      int    // how many are still to be read
	k        uint   // the Rice parameter
	next     uint64 // the least value that may follow
	universe uint64
}

// BeginSubset reads the count of a subset of at most `most` values.
func (r *Reader) BeginSubset(name string, universe uint64, most int) *SubsetReader {
	count := int(r.Uint(name, 0, min(universe, uint64(most))))
	return &SubsetReader{Reader: r, Count: count, due: count, k: riceBits(count, universe), universe: universe}
}

// Rest returns all the values, in memory that grows only as they arrive.
func (s *SubsetReader) Rest() (values []uint64) {
	for s.due > 0 && s.err == nil {
		grown := make([]uint64, min(s.Count, 16*len(values)+1024))
		copy(grown, values)
		values = grown[:len(values)+len(s.Next(grown[len(values):]))]
	}
	if s.err != nil {
		return nil
	}
	return values
}

// Next fills buffer, or as much of it as there are values left. After an error it returns none.
func (s *SubsetReader) Next(buffer []uint64) []uint64 {
	buffer = buffer[:min(len(buffer), s.due)]
	for n := 0; s.err == nil; n++ {
		n += s.nextShort(buffer[n:])
		if n == len(buffer) {
			s.due -= n
			if s.due == 0 {
				s.Align()
			}
			return buffer
		}
		room := s.universe - s.next
		high := s.zeros(room >> s.k)
		gap := high<<s.k | s.Bits(s.k)
		if high > room>>s.k || gap >= room {
			s.rejectBeyond()
		}
		buffer[n] = s.next + gap
		s.next = s.next + gap + 1
	}
	return nil
}

func (s *SubsetReader) rejectBeyond() {
	s.Reject("a value beyond the %d that it may choose from", s.universe)
}

// nextShort reads values for as long as their codes are sound, and fit a word of the frame.
func (s *SubsetReader) nextShort(buffer []uint64) (n int) {
	frame := s.frame
	at := s.at
	next := s.next
	k := s.k & 63
	for ; n < len(buffer) && int(at>>3)+8 <= len(frame); n++ {
		word := binary.LittleEndian.Uint64(frame[at>>3:]) >> (at & 7)
		zeros := uint(bits.TrailingZeros64(word | 1<<63))
		gap := uint64(zeros)<<k | word>>(zeros&63)>>1&(1<<k-1)
		if zeros+k > 56 || gap >= s.universe-next {
			break
		}
		buffer[n] = next + gap
		at = at + zeros + 1 + k
		next = next + gap + 1
	}
	s.at, s.next = at, next
	return n
}
