package transport

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
)

// isPrompting reports whether a process, or one below it, is waiting for a person's answer.
// ssh has the terminal open, or runs an askpass program, only for as long as it asks.
func isPrompting(pid int) bool {
	self, err := procfs.Self()
	if err != nil || self.PID != os.Getpid() {
		return couldPrompt() // There is no /proc, or it is another namespace's.
	}
	all, err := procfs.AllProcs()
	if err != nil {
		return couldPrompt()
	}
	parents := map[int]int{}
	for _, process := range all {
		stat, err := process.Stat()
		if err == nil {
			parents[process.PID] = stat.PPID
		}
	}
	return slices.ContainsFunc(all, func(process procfs.Proc) bool {
		return descendsFrom(process.PID, pid, parents) && (holdsTerminal(process) || isAskpass(process))
	})
}

// descendsFrom reports whether pid is the ancestor, or a process below it.
func descendsFrom(pid, ancestor int, parents map[int]int) bool {
	// The count bounds the walk, because ids that were reused during the listing could form a circle.
	for range len(parents) {
		if pid == ancestor || pid == 0 {
			break
		}
		pid = parents[pid]
	}
	return pid == ancestor
}

func holdsTerminal(process procfs.Proc) bool {
	files, err := process.FileDescriptorTargets()
	if errors.Is(err, fs.ErrPermission) {
		return hasTerminal() // It runs as another user, as sudo does.
	}
	return slices.Contains(files, "/dev/tty")
}

func isAskpass(process procfs.Proc) bool {
	words, _ := process.CmdLine() // A process that has ended has none.
	chosen := os.Getenv("SSH_ASKPASS")
	// A script's name comes after its interpreter's.
	return slices.ContainsFunc(words[:min(len(words), 2)], func(word string) bool {
		return chosen != "" && word == chosen || strings.HasSuffix(word, "askpass")
	})
}
