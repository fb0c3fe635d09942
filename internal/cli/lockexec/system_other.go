//go:build unix && !linux

package lockexec

import (
	"os"
	"syscall"
)

// Here orphans go to init, so only the command's process group is within reach.

func ownProgram() (string, error)       { return os.Executable() }
func adopt() bool                       { return false }
func prepareGuard(*syscall.SysProcAttr) {}
func children() map[int][]process       { return nil }

// uncatchStop cannot undo os/signal, so it gives another signal that stops a job.
func uncatchStop() (stop syscall.Signal, undo func()) { return syscall.SIGTTIN, func() {} }
