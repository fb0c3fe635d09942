//go:build unix

package store

import "golang.org/x/sys/unix"

// stampOf uses the time of the last change to the inode, which no program can set.
func stampOf(path string) stamp {
	var info unix.Stat_t
	_ = unix.Stat(path, &info) // On a failure the stamp is zero, and opening the file reports why.
	return stamp{size: info.Size, changed: info.Ctim.Nano()}
}
