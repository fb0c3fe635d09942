package oserror

import (
	"syscall"

	"golang.org/x/sys/windows"
)

const connectionRefused = windows.WSAECONNREFUSED

var diskFull = []syscall.Errno{
	windows.ERROR_DISK_FULL,
	windows.ERROR_HANDLE_DISK_FULL,
	windows.ERROR_DISK_QUOTA_EXCEEDED,
	windows.ERROR_FILE_TOO_LARGE,
}
