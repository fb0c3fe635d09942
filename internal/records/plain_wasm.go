//go:build kernels && !purego

package records

// These functions are in a second module, which frontend/kernels generates.

//go:wasmimport kernels available
func hasKernels() bool

//go:wasmimport kernels markLineFeeds
//go:noescape
func markLineFeedsInKernel(marks *uint64, text *byte, blocks int32) (plain bool)

func markLineFeeds(marks *uint64, text *byte, blocks int) (plain bool) {
	return hasKernels() && markLineFeedsInKernel(marks, text, int32(blocks))
}
