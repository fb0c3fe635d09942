//go:build !purego

package ids

import "golang.org/x/sys/cpu"

//go:generate go run -C avo . -out ../lanes_amd64.s -pkg ids

// laneCount is that of AVX2.
const laneCount = 8

// treeMax is the longest element that hashTrees takes itself. A longer one fills the library's own lanes.
const treeMax = 256 << 10

// compressChunks takes each lane through the whole chunk that its block begins, and leaves the
// results in the chains. Meanwhile it brings the chunks of another step into the cache.
//
//go:noescape
func compressChunks(l *lanes, s, ahead *step)

// kernels lists those that this processor can run, the fastest first.
var kernels = func() (usable []kernel) {
	if cpu.X86.HasAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasBMI2 {
		usable = append(usable, kernel{"AVX-512", hashAVX512})
	}
	if cpu.X86.HasAVX2 {
		usable = append(usable, kernel{"AVX2", hashInLanes})
	}
	return usable
}()

//go:noescape
func compress(l *lanes, s *step)
