//go:build unix

package input

import "golang.org/x/sys/unix"

func stampOf(name string) (stamp, error) {
	var stat unix.Stat_t
	err := unix.Stat(name, &stat)
	return stamp{Size: stat.Size, Inode: stat.Ino, Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano()}, err
}
