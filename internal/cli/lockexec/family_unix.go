//go:build unix

package lockexec

import (
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

type process struct{ pid, group int }

// A family is the command's process group and, where the system shows them, this
// process's descendants in other groups: timeout(1) makes one, as does job control.
type family struct {
	group     int       // group is zero until the command has started.
	adopted   bool      // adopted is set if orphans stay this process's descendants.
	unrelated []process // unrelated holds the descendants from before the command, which are spared.
}

func (f *family) descendants() []process {
	byParent := children()
	found := []process{{pid: os.Getpid()}}
	for i := 0; i < len(found); i++ {
		for _, child := range byParent[found[i].pid] {
			if !slices.Contains(f.unrelated, child) {
				found = append(found, child)
			}
		}
		// A number that is reused during the listing could otherwise make a cycle.
		delete(byParent, found[i].pid)
	}
	return found[1:]
}

// signalGroup ignores errors, as the group may be empty.
func (f *family) signalGroup(s syscall.Signal) {
	if f.group != 0 {
		_ = unix.Kill(-f.group, s)
	}
}

// signalAll sends each process a signal once, and wakes it, or a stopped one would not hear.
func (f *family) signalAll(s syscall.Signal) {
	f.signalGroup(s)
	f.signalGroup(unix.SIGCONT)
	for _, p := range f.descendants() {
		if p.group == f.group {
			continue
		}
		if err := unix.Kill(p.pid, s); err == nil {
			_ = unix.Kill(p.pid, unix.SIGCONT) // It may have gone.
		}
	}
}

// kill looks again until it finds no one new, since a process may fork before its turn.
func (f *family) kill() {
	f.signalGroup(unix.SIGKILL)
	killed := map[int]bool{}
	for {
		before := len(killed)
		for _, p := range f.descendants() {
			if killed[p.pid] {
				continue
			}
			if err := unix.Kill(p.pid, unix.SIGKILL); err == nil {
				killed[p.pid] = true
			}
		}
		if len(killed) == before {
			return
		}
	}
}

// groupLives reports whether the command's group has any process, even a zombie.
func (f *family) groupLives() bool { return f.group != 0 && unix.Kill(-f.group, 0) == nil }

// killAndReap kills the family of a guard that has died, and reaps for it.
func (f *family) killAndReap() {
	end := time.Now().Add(gracePeriod)
	for time.Now().Before(end) {
		f.kill()
		left := f.descendants()
		for _, p := range left {
			_, _ = unix.Wait4(p.pid, nil, unix.WNOHANG, nil) // It fails if the process is not yet this one's child.
		}
		if len(left) == 0 && !f.groupLives() {
			return
		}
		time.Sleep(time.Millisecond)
	}
}
