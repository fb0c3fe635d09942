package guard

import (
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// adopt makes the guard the parent of the command's orphans, which in a container
// no one else may reap. And the command itself dies with the guard, for when the
// guard and its parent are killed at once.
func adopt(command *syscall.SysProcAttr) {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, zombies only cost a wait
	runtime.LockOSThread()                                  // the signal comes when the thread that forked ends
	command.Pdeathsig = syscall.SIGKILL
}
