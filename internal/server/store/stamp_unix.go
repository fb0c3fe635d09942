//go:build unix

package store

import "golang.org/x/sys/unix"

// stampOf has the time of the last change to the inode, which no program can set.
func stampOf(path string) stamp {
	var info unix.Stat_t
	_ = unix.Stat(path, &info) // zero, then, and opening the file reports why
	return stamp{info.Size, info.Ctim.Nano()}
}
