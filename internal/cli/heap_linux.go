package cli

import (
	"golang.org/x/sys/unix"

	"github.com/setmeet/setmeet/internal/ids"
)

// Huge pages spare a large set most of its page faults and TLB misses.
func init() {
	ids.OnLarge = func(list []byte) { _ = unix.Madvise(list, unix.MADV_HUGEPAGE) } // a kernel may decline
}
