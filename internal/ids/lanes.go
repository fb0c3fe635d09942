//go:build (amd64 || arm64 || (wasm && kernels)) && !purego

package ids

import "unsafe"

// BLAKE3's sizes and flags. An element of one chunk is a chain of compressions, and needs no tree.
const (
	blockSize = 64
	chunkSize = 1024

	chunkStart = 1
	chunkEnd   = 2
	parent     = 4
	root       = 8
)

// A step is the next block of each lane. The assembly knows its fields by their offsets.
type step struct {
	blocks                   [laneCount]*byte
	lengths, flags, counters [laneCount]uint32
}

// lanes are chains of compressions that run side by side. The assembly knows these fields too.
type lanes struct {
	chains [8][laneCount]uint32
	ids    [laneCount]ID // of the lanes that have just had their last block
}

// Each processor has a function compress, which takes one step in every lane. A lane whose flags have
// chunkStart or parent chains from the IV. It loads whole blocks, and takes the bytes past their lengths as zeros.

// loadable returns an address from which compress can load the text's first block. Memory is
// protected by the page, so a short text needs a copy in spare only near the end of one.
func loadable(text []byte, spare *[blockSize]byte) *byte {
	const pageSizeMin = 4096
	start := unsafe.SliceData(text)
	if len(text) >= blockSize || len(text) > 0 && uintptr(unsafe.Pointer(start))%pageSizeMin <= pageSizeMin-blockSize {
		return start
	}
	copy(spare[:], text)
	return &spare[0]
}

// hashInLanes is the kernel that is built on compress.
func hashInLanes(dst []ID, elements [][]byte) {
	longest := 0
	for _, element := range elements {
		longest = max(longest, len(element))
	}
	if longest <= blockSize {
		hashBlocks(dst, elements)
		return
	}
	hashChunks(dst, elements)
	if longest > chunkSize {
		hashTrees(dst, elements)
	}
}

// hashBlocks is for elements of one block each, which most keys are.
func hashBlocks(dst []ID, elements [][]byte) {
	// Several steps are laid out ahead: a vector load of words that were just stored would stall.
	const stepsAhead = 8
	var (
		l     lanes
		steps [stepsAhead]step
		spare [stepsAhead][laneCount][blockSize]byte
	)
	for n := range steps {
		for i := range laneCount {
			steps[n].blocks[i] = &spare[n][i][0]
			steps[n].flags[i] = chunkStart | chunkEnd | root
		}
	}
	for len(elements) > 0 {
		count := min(len(elements), stepsAhead*laneCount)
		for at, element := range elements[:count] {
			n := uint(at) / laneCount
			i := uint(at) % laneCount
			steps[n].blocks[i] = loadable(element, &spare[n][i])
			steps[n].lengths[i] = uint32(len(element))
		}
		for at := 0; at < count; at += laneCount {
			compress(&l, &steps[at/laneCount])
			copy(dst[at:count], l.ids[:])
		}
		dst = dst[count:]
		elements = elements[count:]
	}
}

// hashChunks is for the elements of one chunk, and skips the others. A lane takes the next
// element as soon as it ends its last, so elements of mixed lengths keep all the lanes busy.
func hashChunks(dst []ID, elements [][]byte) {
	var (
		l       lanes
		steps   [2]step
		targets [2][laneCount]int // the element that each block belongs to, or -1
		spare   [2][laneCount][blockSize]byte
		left    [laneCount][]byte // of each lane's element; empty once its last block is in a step
	)
	// Each step is laid out one ahead, for the same reason as in hashBlocks.
	next := 0
	for n, busy := 0, true; busy; n++ {
		ahead := n & 1
		due := ahead ^ 1
		busy = false
		for i := range laneCount {
			rest := left[i]
			target := targets[due][i]
			flags := uint32(0)
			if len(rest) == 0 {
				for next < len(elements) && len(elements[next]) > chunkSize {
					next++
				}
				target, flags = -1, chunkStart
				if next < len(elements) {
					rest, target = elements[next], next
					next++
				}
			}
			length := min(len(rest), blockSize)
			left[i] = rest[length:]
			if length == len(rest) {
				flags |= chunkEnd | root
			}
			steps[ahead].blocks[i] = loadable(rest, &spare[ahead][i])
			steps[ahead].lengths[i] = uint32(length)
			steps[ahead].flags[i] = flags
			targets[ahead][i] = target
			busy = busy || target >= 0
		}
		if n == 0 {
			continue
		}
		compress(&l, &steps[due])
		for i, target := range &targets[due] {
			if target >= 0 {
				dst[target] = l.ids[i] // a later block overwrites it
			}
		}
	}
}
