//go:build unix

package shaper

import (
	"time"

	"golang.org/x/sys/unix"
)

// sleepUntil asks the kernel itself, because Go's timers can be a millisecond late.
func sleepUntil(due time.Time) {
	for left := time.Until(due); left > 0; left = time.Until(due) {
		timeout := unix.NsecToTimeval(left.Nanoseconds())
		_, _ = unix.Select(0, nil, nil, nil, &timeout) // A signal only ends it early, and the loop then goes on.
	}
}
