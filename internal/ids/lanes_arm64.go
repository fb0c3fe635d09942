//go:build !purego

package ids

import (
	"math"
	"unsafe"
)

const laneCount = 4

// treeMax is the longest element that hashTrees takes itself. The library has no lanes here.
const treeMax = math.MaxInt

// Every arm64 processor has NEON.
var kernels = []kernel{{"NEON", hashInLanes}}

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
