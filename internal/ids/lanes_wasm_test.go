//go:build kernels && !purego

package ids

import "testing"

// The other tests would pass without it, on the portable code.
func TestTheKernelIsLinked(t *testing.T) {
	if len(kernels) == 0 {
		t.Fatal("there is none")
	}
}
