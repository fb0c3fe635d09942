//go:build !purego

package ids

// hash16 hashes the first lengths[i] bytes of each element, which are at most a chunk.
//
//go:noescape
func hash16(dst *[16]ID, elements *[16][]byte, lengths *[16]uint32)

// hashAVX512 takes sixteen elements at a time, for as many blocks as the longest has.
// It leaves the elements of more than one chunk to AVX2.
func hashAVX512(dst []ID, elements [][]byte) {
	long := false
	at := 0
	for ; at+16 <= len(elements); at += 16 {
		long = hashGroup((*[16]ID)(dst[at:]), (*[16][]byte)(elements[at:])) || long
	}
	if at < len(elements) {
		var last [16][]byte
		var ids [16]ID
		count := copy(last[:], elements[at:])
		long = hashGroup(&ids, &last) || long
		copy(dst[at:], ids[:count])
	}
	if long {
		hashTrees(dst, elements)
	}
}

// hashGroup reports whether any element was too long for it.
func hashGroup(dst *[16]ID, elements *[16][]byte) (long bool) {
	var lengths [16]uint32
	for i := range elements {
		if length := len(elements[i]); length <= chunkSize {
			lengths[i] = uint32(length)
		} else {
			long = true
		}
	}
	hash16(dst, elements, &lengths)
	return long
}
