package wire

import "math/bits"

// marksPart is how many marks are listed at a time.
const marksPart = 1024

// Marks is Subset for the positions of the one bits in marks, of which none may be at or beyond
// universe. Where over a third are set, the Rice parameter is 0, and the code is the marks themselves.
func (w *Writer) Marks(marks []uint64, universe int) {
	defer w.Align()
	count := 0
	for _, word := range marks {
		count += bits.OnesCount64(word)
	}
	out := w.BeginSubset(count, uint64(universe))
	if out.k == 0 {
		for i := 0; count > 0; i++ {
			count -= bits.OnesCount64(marks[i])
			if count > 0 {
				w.Bits(marks[i], 64)
			} else {
				w.Bits(marks[i], uint(bits.Len64(marks[i])))
			}
		}
		return
	}
	listed := make([]uint64, 0, min(count, marksPart+64))
	for i, word := range marks {
		for ; word != 0; word &= word - 1 {
			listed = append(listed, uint64(64*i+bits.TrailingZeros64(word)))
		}
		if len(listed) >= marksPart {
			out.Add(listed)
			listed = listed[:0]
		}
	}
	out.Add(listed)
}

// Marks reads a subset as a bit for each value below universe, which the peer must not have chosen.
func (r *Reader) Marks(name string, universe int) []uint64 {
	marks := make([]uint64, (universe+63)/64)
	in := r.BeginSubset(name, uint64(universe), universe)
	if in.k == 0 {
		in.copyMarks(marks)
		return marks
	}
	for listed := make([]uint64, min(in.Count, marksPart)); len(listed) > 0; {
		listed = in.Next(listed)
		for _, value := range listed {
			marks[value>>6] |= 1 << (value & 63)
		}
	}
	return marks
}

// copyMarks reads a subset whose Rice parameter is 0.
func (s *SubsetReader) copyMarks(marks []uint64) {
	for s.due > 0 && s.need() {
		word, n := s.peek()
		n = min(n, 64-uint(s.next&63))
		word &= 1<<n - 1
		// What follows the last value is not the subset's.
		for bits.OnesCount64(word) > s.due {
			word &^= 1 << (bits.Len64(word) - 1)
		}
		s.due -= bits.OnesCount64(word)
		if s.due == 0 {
			n = uint(bits.Len64(word))
		}
		if uint64(n) > s.universe-s.next {
			s.rejectBeyond()
			return
		}
		marks[s.next>>6] |= word << (s.next & 63)
		s.next += uint64(n)
		s.at += n
	}
	s.Align()
}
