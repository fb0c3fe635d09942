//go:build kernels && !purego

package ids

import (
	"math"
	"unsafe"
)

const laneCount = 4

// treeMax is the longest element that hashTrees takes itself. The library has no lanes here.
const treeMax = math.MaxInt

// kernels is empty on a processor without vector instructions.
var kernels = func() []kernel {
	if !hasKernels() {
		return nil
	}
	return []kernel{{"SIMD128", hashSIMD128}}
}()

// Go cannot compile vector instructions to WebAssembly. These functions are in a second
// module, which frontend/kernels generates and frontend/static/peer/kernels.js links.

//go:wasmimport kernels available
func hasKernels() bool

//go:wasmimport kernels compress
//go:noescape
func compressAt(lanes, step unsafe.Pointer)

func compress(l *lanes, s *step) { compressAt(unsafe.Pointer(l), unsafe.Pointer(s)) }

// hashShort hashes the elements four at a time, with l and s as its scratch memory, and returns how
// many it has done. It stops before a four of which one is longer than a block, or too near the memory's end.
//
//go:wasmimport kernels hashShort
//go:noescape
func hashShort(l, s, dst, elements unsafe.Pointer, count int32) (done int32)

// hashSIMD128 leaves even the laying out of short keys to the kernel, since in Go that takes as long as hashing them.
func hashSIMD128(dst []ID, elements [][]byte) {
	var l lanes
	var s step
	dst = dst[:len(elements)]
	firstID := unsafe.Pointer(unsafe.SliceData(dst))
	firstElement := unsafe.Pointer(unsafe.SliceData(elements))
	done := hashShort(unsafe.Pointer(&l), unsafe.Pointer(&s), firstID, firstElement, int32(len(elements)))
	hashInLanes(dst[done:], elements[done:])
}
