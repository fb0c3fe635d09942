//go:build unix

package input

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"syscall"
)

// machine tells this running system from others. Linux has an id for each start, which
// also tells apart two clones with one name.
var machine = sync.OnceValue(func() string {
	name, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return name + " " + string(boot)
})

func identityOf(info fs.FileInfo) []byte {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return nil
	}
	sum := sha256.Sum256(fmt.Appendln(nil, machine(), stat.Dev, stat.Ino))
	return sum[:identitySize]
}

// copyOwner gives a file the group and the owner of another, as far as this user may.
func copyOwner(file *os.File, from os.FileInfo) {
	if stat, ok := from.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(-1, int(stat.Gid))
		_ = file.Chown(int(stat.Uid), -1)
	}
}
