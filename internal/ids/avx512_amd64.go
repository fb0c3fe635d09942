//go:build !purego

package ids

// hash16 hashes the first lengths[i] bytes of each element, which are at most a chunk.
//
//go:noescape
func hash16(dst *[16]ID, elements *[16][]byte, lengths *[16]uint32)

// hashAVX512 takes sixteen elements at a time, for as many blocks as the longest has.
func hashAVX512(dst []ID, elements [][]byte) {
	for ; len(elements) >= 16; dst, elements = dst[16:], elements[16:] {
		hashGroup((*[16]ID)(dst), (*[16][]byte)(elements))
	}
	if len(elements) > 0 {
		var last [16][]byte
		var ids [16]ID
		copy(last[:], elements)
		hashGroup(&ids, &last)
		copy(dst, ids[:len(elements)])
	}
}

func hashGroup(dst *[16]ID, elements *[16][]byte) {
	var lengths [16]uint32
	long := false
	for i := range elements {
		if length := len(elements[i]); length <= chunkSize {
			lengths[i] = uint32(length)
		} else {
			long = true
		}
	}
	hash16(dst, elements, &lengths)
	for i := 0; long && i < len(elements); i++ {
		if len(elements[i]) > chunkSize {
			dst[i] = Of(elements[i])
		}
	}
}
