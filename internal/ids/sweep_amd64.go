//go:build !purego

package ids

// sweep is that of sweep_other.go, and also prefetches the part of each gap that comes next. The
// processor cannot follow 256 streams by itself, and Go cannot tell it to.
//
//go:noescape
func sweep(list []ID, places []uint32, gap *gaps, group int, which uint) (moved bool)
