package ids

import "github.com/zeebo/blake3"

// Of returns the id of an element.
func Of(element []byte) ID {
	sum := blake3.Sum256(element)
	return ID(sum[:Size])
}

// OfEach sets dst[i] to the id of elements[i]. Where the processor can hash
// several side by side, it is a few times faster than Of.
func OfEach(dst []ID, elements [][]byte) {
	if hashInLanes(dst, elements) {
		return
	}
	for i, element := range elements {
		dst[i] = Of(element)
	}
}
