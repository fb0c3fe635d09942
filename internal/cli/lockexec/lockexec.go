// Package lockexec runs a command that must not outlast a lease, nor the process
// that renews it, and neither must anything that the command starts. What it
// leaves running when it ends by itself is its own business, as under flock(1).
package lockexec

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// A Command is run under a lease.
type Command struct {
	Path string
	Args []string // Args starts with the command's name.
	Env  []string
	// ViaShell says that Args are from ShellArgs.
	ViaShell bool

	// Remaining tells how much is left of the lease. With Notice left the command is
	// told to end, and with a quarter of that it is killed.
	Remaining func() time.Duration
	Notice    time.Duration
	// Lost is closed when the lease cannot be renewed. Remaining may have dropped to zero then.
	Lost <-chan struct{}

	// Signals are passed on to the command.
	Signals <-chan os.Signal
}

// LapsedStatus is the status for a command that lost its lease: EX_TEMPFAIL.
const LapsedStatus = 75

// These are a shell's statuses.
const (
	cannotRun        = 126 // The command exists, but does not start.
	notFound         = 127 // There is no such command.
	signalStatusBase = 128 // A command that a signal ends gives this plus the signal's number.
)

// An Outcome is how a command ended. It has a Status even beside an error.
type Outcome struct {
	Status      int  // Status is as a shell would give it.
	Signaled    bool // Signaled says that the command died of the signal Status-128.
	Interrupted bool // Interrupted says that the user asked it to end.
	Typed       bool // Typed says that the user did so at the terminal, so only the command got the signal.
	Lapsed      bool // Lapsed says that it was stopped, or never started, for want of a lease.
}

// InterruptedBy returns the outcome for a signal that came while no command was running.
func InterruptedBy(s os.Signal) Outcome {
	return Outcome{Status: signalStatusBase + int(s.(syscall.Signal)), Signaled: true, Interrupted: true}
}

// FailureStatus is a shell's status for a command that could not be started.
func FailureStatus(err error) int {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return notFound
	}
	return cannotRun
}

// killNotice is how much of the lease is left when the command is killed.
func killNotice(notice time.Duration) time.Duration { return notice / 4 }

// pollEvery is how often the lease is read. Timers alone would not do: they stand
// still while the machine sleeps.
func pollEvery(notice time.Duration) time.Duration { return min(notice/8, 100*time.Millisecond) }

// Notify relays to c the signals that a command is to get. One that is ignored, as
// under nohup, stays so for the command.
func Notify(c chan<- os.Signal) {
	for _, s := range forwardedSignals {
		if !signal.Ignored(s) {
			signal.Notify(c, s)
		}
	}
}
