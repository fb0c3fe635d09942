//go:build !windows

package oserror

import "syscall"

const connectionRefused = syscall.ECONNREFUSED

var diskFull = []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}
