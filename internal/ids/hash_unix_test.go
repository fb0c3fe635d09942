//go:build unix

package ids

import (
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

func TestNoKernelReadsBeyondAnElement(t *testing.T) {
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	if err := unix.Mprotect(memory[page:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	copy(memory, randomElements(0, 1, func(int) int { return page })[0])
	// A kernel may take another way when every element is short.
	for _, longest := range []int{64, 200, 2200} {
		elements := [][]byte{nil}
		for length := range longest + 1 {
			elements = append(elements, memory[page-length:page])
		}
		want := make([]ID, len(elements))
		oneByOne(want, elements)
		for _, way := range kernels {
			got := make([]ID, len(elements))
			way.hash(got, elements)
			if !slices.Equal(got, want) {
				t.Errorf("%s gives other ids at the end of a page", way.name)
			}
		}
	}
}
