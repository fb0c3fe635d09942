//go:build unix

package guard

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// A terminal is the one that controls this process. Without one, File is nil.
type terminal struct{ *os.File }

// openTerminal must follow the start of the guard, which would inherit an ignored signal.
func openTerminal() terminal {
	file, err := os.Open("/dev/tty")
	if err != nil {
		return terminal{}
	}
	signal.Ignore(syscall.SIGTTOU) // or taking the foreground back would stop this process
	return terminal{file}
}

func (t terminal) close() { _ = t.Close() } // it was only read

func ownGroup() int {
	group, _ := unix.Getpgid(0) // a process can always ask for its own
	return group
}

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

// pass hands on the foreground, if the first group has it.
func (t terminal) pass(from, to int) bool {
	return t.isWith(from) && unix.IoctlSetPointerInt(int(t.Fd()), unix.TIOCSPGRP, to) == nil
}
