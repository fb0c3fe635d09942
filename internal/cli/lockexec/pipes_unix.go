//go:build unix

package lockexec

import (
	"encoding/json"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// An order goes from the parent to the guard, as JSON on a pipe.
type order struct {
	// Deadline is when the lease runs out.
	Deadline instant
	// Foreground says that the command has the terminal.
	Foreground bool `json:",omitempty"`
	// Signal, if not zero, is to be passed on to the command.
	Signal syscall.Signal `json:",omitempty"`
	// Notice is as in Command. Only the first order has it.
	Notice time.Duration `json:",omitempty"`
}

// A report goes from the guard to the parent, on a second pipe. It has one field set.
type report struct {
	// Started is the process group of the command, which is now running.
	Started int `json:",omitempty"`
	// Stopped is the signal that has stopped the command.
	Stopped syscall.Signal `json:",omitempty"`
	// Exited says that the command itself has ended. Its family may run on.
	Exited bool `json:",omitempty"`
	// Lingering says that the family is keeping the lock after an interrupt.
	Lingering bool `json:",omitempty"`
	// Ended is the last report.
	Ended *Outcome `json:",omitempty"`
}

// An instant is a reading of two clocks that all processes share. A span of time
// would not do, as either process may be paused while it is on its way.
type instant struct{ Mono, Wall time.Duration }

func now() instant {
	var mono unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &mono) // Every system has this clock.
	return instant{Mono: time.Duration(mono.Nano()), Wall: time.Duration(time.Now().UnixNano())}
}

// until returns the time left, by whichever clock gives less.
func (i instant) until() time.Duration {
	t := now()
	return min(i.Mono-t.Mono, i.Wall-t.Wall)
}

// decodeAll returns a channel of the values on a pipe. At the pipe's end it closes both.
func decodeAll[T any](pipe *os.File) <-chan T {
	values := make(chan T)
	go func() {
		defer close(values)
		defer pipe.Close()
		decoder := json.NewDecoder(pipe)
		for {
			var value T
			if err := decoder.Decode(&value); err != nil {
				return
			}
			values <- value
		}
	}()
	return values
}
