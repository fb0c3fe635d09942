package wire

import "math/bits"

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
	w.Int(len(values))
	k := riceBits(len(values), universe)
	var next uint64
	for _, v := range values {
		gap := v - next
		zeros := gap >> k
		for ; zeros > 63; zeros -= 64 {
			w.Bits(0, 64)
		}
		w.Bits(1<<zeros, uint(zeros)+1)
		w.Bits(gap&(1<<k-1), k)
		next = v + 1
	}
	w.Align()
}

// Subset reads at most `most` values that Writer.Subset wrote.
func (r *Reader) Subset(name string, universe uint64, most int) []uint64 {
	count := int(r.Uint(name, 0, min(universe, uint64(most))))
	k := riceBits(count, universe)
	var values []uint64
	var next uint64
	for len(values) < count && r.err == nil {
		room := universe - next
		high := r.zeros(room >> k)
		gap := high<<k | r.Bits(k)
		if high > room>>k || gap >= room {
			r.Reject("a value beyond the %d that it may choose from", universe)
			break
		}
		if len(values) == cap(values) {
			values = append(make([]uint64, 0, min(count, 8*len(values)+1024)), values...)
		}
		values = append(values, next+gap)
		next += gap + 1
	}
	r.Align()
	if r.err != nil {
		return nil
	}
	return values
}
