// Package oserror recognizes the system's errors on every system. On Windows, constants such
// as syscall.ENOSPC compile, but they are invented numbers that no call ever returns.
package oserror

import (
	"errors"
	"slices"
	"syscall"
)

// ConnectionRefused reports whether err says that nothing listens at an address.
func ConnectionRefused(err error) bool {
	return errors.Is(err, connectionRefused)
}

// DiskFull reports whether err says that a write found no room: the disk is full, a quota is
// used up, or the file may not grow.
func DiskFull(err error) bool {
	return slices.ContainsFunc(diskFull, func(number syscall.Errno) bool { return errors.Is(err, number) })
}
