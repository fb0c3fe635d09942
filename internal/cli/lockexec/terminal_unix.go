//go:build unix

package lockexec

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// A terminal is the one that controls this process. Without one, File is nil.
type terminal struct {
	*os.File
	stops chan os.Signal // stops gets Ctrl-Z while the command does not have the foreground.
}

// openTerminal must follow the start of the guard, which would inherit an ignored signal.
func openTerminal() terminal {
	file, err := os.Open("/dev/tty")
	if err != nil {
		return terminal{}
	}
	signal.Ignore(syscall.SIGTTOU) // Otherwise, taking the foreground back would stop this process.
	t := terminal{file, make(chan os.Signal, 1)}
	signal.Notify(t.stops, syscall.SIGTSTP)
	return t
}

func (t terminal) close() {
	if t.File != nil {
		uncatchStop()
		_ = t.Close() // It was only read.
	}
}

// stopJob stops this process's group, and returns when that is continued.
func stopJob() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	stop, undo := uncatchStop()
	defer undo()
	_ = unix.Kill(0, stop) // This process's own group exists.
	select {
	case <-continued:
	case <-time.After(200 * time.Millisecond): // A job that no shell controls does not stop.
	}
}

func ownGroup() int {
	group, _ := unix.Getpgid(0) // A process can always ask for its own.
	return group
}

// isWith reports whether a process group has the foreground.
func (t terminal) isWith(group int) bool {
	if t.File == nil || group == 0 {
		return false
	}
	foreground, err := unix.IoctlGetInt(int(t.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == group
}

// interactive reports whether the command should have the foreground from its
// start. In a pipeline it gets it only once it asks, since a pager may need it.
func (t terminal) interactive() bool {
	return t.isWith(ownGroup()) && term.IsTerminal(syscall.Stdin) && term.IsTerminal(syscall.Stdout)
}

// reclaim takes the foreground from a group that is empty, as a killed shell's job is.
func (t terminal) reclaim() {
	group, err := unix.IoctlGetInt(int(t.Fd()), unix.TIOCGPGRP)
	if err != nil {
		return
	}
	// Signal 0 only asks whether the group has any process.
	if err := unix.Kill(-group, 0); errors.Is(err, unix.ESRCH) {
		t.pass(group, ownGroup())
	}
}

// pass hands on the foreground, if the first group has it. It reports whether it did.
func (t terminal) pass(from, to int) bool {
	if !t.isWith(from) {
		return false
	}
	err := unix.IoctlSetPointerInt(int(t.Fd()), unix.TIOCSPGRP, to)
	return err == nil
}
