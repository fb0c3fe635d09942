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
	elements := [][]byte{nil}
	for length := range 200 {
		elements = append(elements, memory[page-length:page])
	}
	want := make([]ID, len(elements))
	oneByOne(want, elements)
	for _, way := range kernels {
		got := make([]ID, len(elements))
		if way.hash(got, elements); !slices.Equal(got, want) {
			t.Errorf("%s gives other ids at the end of a page", way.name)
		}
	}
}
