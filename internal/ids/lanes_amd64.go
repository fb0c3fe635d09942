//go:build !purego

package ids

import "golang.org/x/sys/cpu"

//go:generate go run -C avo . -out ../lanes_amd64.s -pkg ids

// BLAKE3's sizes and flags. An element of one chunk is a chain of compressions, and needs no tree.
const (
	blockSize = 64
	chunkSize = 1024

	chunkStart = 1
	chunkEnd   = 2
	root       = 8
)

// kernels lists those that this processor can run, the fastest first.
var kernels = func() (usable []kernel) {
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasBMI2 {
		usable = append(usable, kernel{"AVX-512", hashAVX512})
	}
	if cpu.X86.HasAVX2 {
		usable = append(usable, kernel{"AVX2", hashAVX2})
	}
	return usable
}()
