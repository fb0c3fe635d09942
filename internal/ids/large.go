package ids

import "unsafe"

// OnLarge is told of each long list before it is filled. A program that manages
// its own memory may set it at its start.
var OnLarge = func([]byte) {}

// Large makes a list that will be filled, and then used at random.
func Large[T ID | uint32 | uint64](n int) []T {
	const long = 8 << 20 // bytes
	list := make([]T, n)
	if size := n * int(unsafe.Sizeof(*new(T))); size >= long {
		OnLarge(unsafe.Slice((*byte)(unsafe.Pointer(&list[0])), size))
	}
	return list
}
