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
	"time"
)

// A Command is run under a lease.
type Command struct {
	Path string
	Args []string // from its name on
	Env  []string

	// Remaining tells how much is left of the lease. With Notice left the command is
	// told to end, and with a quarter of that it is killed.
	Remaining func() time.Duration
	Notice    time.Duration

	Signals <-chan os.Signal // to pass on
}

// LapsedStatus is the status for a command that lost its lease: EX_TEMPFAIL.
const LapsedStatus = 75

// cannotRun is a shell's status for a command that exists, but does not start.
const cannotRun = 126

// An Outcome is how a command ended. It has a Status even beside an error.
type Outcome struct {
	Status      int  // as a shell gives it
	Signaled    bool // it died of the signal Status-128
	Interrupted bool // the user asked it to end
	Typed       bool // and did so at the terminal, so that the command alone got the signal
	Lapsed      bool // it was stopped, or never started, for want of a lease
}

// FailureStatus is a shell's status for a command that could not be started.
func FailureStatus(err error) int {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return 127
	}
	return cannotRun
}

// pollEvery is how often the lease is read. Timers alone would not do: they stand
// still while the machine sleeps.
func pollEvery(notice time.Duration) time.Duration { return min(notice/8, 100*time.Millisecond) }

// Notify relays the Signals to c. One that is ignored, as under nohup, stays so for the command.
func Notify(c chan<- os.Signal) {
	for _, s := range Signals {
		if !signal.Ignored(s) {
			signal.Notify(c, s)
		}
	}
}
