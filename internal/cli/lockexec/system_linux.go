package lockexec

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ownProgram finds this very program, even if its file has been removed or replaced.
func ownProgram() (string, error) {
	const self = "/proc/self/exe"
	if _, err := os.Stat(self); err != nil {
		return exec.LookPath(os.Args[0])
	}
	return self, nil
}

// adopt makes this process the parent of its descendants' orphans, so that none
// can slip away. It reports whether it could.
func adopt() bool { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil }

// prepareGuard names the guard so that `killall setmeet` spares it. And the command
// itself dies with the guard, for when that and its parent are killed at once.
func prepareGuard(command *syscall.SysProcAttr) {
	_ = os.WriteFile("/proc/self/comm", []byte("setmeet-guard"), 0) // The guard also works without the name.
	// The signal comes when the thread that forked ends, so that thread must last.
	runtime.LockOSThread()
	command.Pdeathsig = syscall.SIGKILL
}

// children lists every process by its parent. It is empty if this one has no child.
func children() map[int][]process {
	err := unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil)
	if errors.Is(err, unix.ECHILD) {
		return nil
	}
	// The numbers in another namespace's /proc would name the wrong processes.
	self, _ := os.Readlink("/proc/self")
	if self != strconv.Itoa(os.Getpid()) {
		return nil
	}
	entries, _ := os.ReadDir("/proc") // After an error it has as many as could be read.
	byParent := map[int][]process{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // The process may have gone.
		// The fields follow the program's name, which is in brackets and may hold any byte.
		fields := string(stat[bytes.LastIndexByte(stat, ')')+1:])
		var state string
		var parent, group int
		if _, err := fmt.Sscan(fields, &state, &parent, &group); err == nil {
			byParent[parent] = append(byParent[parent], process{pid, group})
		}
	}
	return byParent
}

// uncatchStop lets SIGTSTP stop this process again, which os/signal cannot once it
// has caught it. It returns the signal to stop with, and a way to catch it again.
func uncatchStop() (stop syscall.Signal, undo func()) {
	var standard, caught [8]uint64 // Each has room for any struct sigaction, of which zero is the default.
	swap := func(to, from *[8]uint64) bool {
		_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGTSTP), uintptr(unsafe.Pointer(to)), uintptr(unsafe.Pointer(from)), 8, 0, 0)
		return errno == 0
	}
	restored := swap(&standard, &caught)
	if !restored {
		return unix.SIGTTIN, func() {}
	}
	return unix.SIGTSTP, func() { swap(&caught, nil) }
}
