//go:build (arm64 || (wasm && kernels)) && !purego

package ids

import "unsafe"

// compressChunks takes each lane through the whole chunk that its block begins, and leaves the
// results in the chains.
func compressChunks(l *lanes, first, _ *step) {
	s := *first
	for at := 0; at < chunkSize; at += blockSize {
		var flags uint32
		switch at {
		case 0:
			flags = chunkStart
		case chunkSize - blockSize:
			flags = chunkEnd
		}
		for i := range laneCount {
			s.blocks[i] = (*byte)(unsafe.Add(unsafe.Pointer(first.blocks[i]), at))
			s.lengths[i] = blockSize
			s.flags[i] = flags
		}
		compress(l, &s)
	}
}
