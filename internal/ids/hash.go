package ids

import "github.com/zeebo/blake3"

// Of returns the id of an element.
func Of(element []byte) ID {
	sum := blake3.Sum256(element)
	return ID(sum[:Size])
}

// A kernel hashes several elements side by side, in a vector's lanes.
type kernel struct {
	name string
	hash func(dst []ID, elements [][]byte)
}

// OfEach sets dst[i] to the id of elements[i]. Where the processor can hash
// several side by side, it is a few times faster than Of.
func OfEach(dst []ID, elements [][]byte) {
	if len(kernels) > 0 && len(elements) >= 3 {
		kernels[0].hash(dst, elements)
	} else {
		oneByOne(dst, elements)
	}
}

func oneByOne(dst []ID, elements [][]byte) {
	for i, element := range elements {
		dst[i] = Of(element)
	}
}
