//go:build unix

package intersectbench

import (
	"syscall"
	"time"
)

func cpuTime() time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // fails only for a bad argument
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}
