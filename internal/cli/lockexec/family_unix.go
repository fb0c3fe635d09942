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
	group     int
	adopted   bool      // orphans stay descendants
	strangers []process // descendants from before the command
}

func (f *family) descendants() []process {
	byParent := children()
	found := []process{{pid: os.Getpid()}}
	for i := 0; i < len(found); i++ {
		for _, child := range byParent[found[i].pid] {
			if !slices.Contains(f.strangers, child) {
				found = append(found, child)
			}
		}
		delete(byParent, found[i].pid) // a number that is reused during the listing could make a cycle
	}
	return found[1:]
}

// signalGroup ignores errors, as the group may be empty.
func (f *family) signalGroup(s syscall.Signal) {
	if f.group != 0 {
		_ = unix.Kill(-f.group, s)
	}
}

// ask sends each process a signal once, and wakes it, or a stopped one would not hear.
func (f *family) ask(s syscall.Signal) {
	f.signalGroup(s)
	f.signalGroup(unix.SIGCONT)
	for _, p := range f.descendants() {
		if p.group != f.group && unix.Kill(p.pid, s) == nil {
			_ = unix.Kill(p.pid, unix.SIGCONT) // it may have gone
		}
	}
}

// kill looks again until it finds no one new, since a process may fork before its turn.
func (f *family) kill() {
	f.signalGroup(unix.SIGKILL)
	for killed, more := map[int]bool{}, true; more; {
		more = false
		for _, p := range f.descendants() {
			if !killed[p.pid] && unix.Kill(p.pid, unix.SIGKILL) == nil {
				killed[p.pid], more = true, true
			}
		}
	}
}

// groupLives counts zombies too.
func (f *family) groupLives() bool { return f.group != 0 && unix.Kill(-f.group, 0) == nil }

// sweep kills the family of a guard that has died, and reaps for it.
func (f *family) sweep() {
	for end := time.Now().Add(linger); time.Now().Before(end); time.Sleep(time.Millisecond) {
		f.kill()
		left := f.descendants()
		for _, p := range left {
			_, _ = unix.Wait4(p.pid, nil, unix.WNOHANG, nil) // or it is not ours yet
		}
		if len(left) == 0 && !f.groupLives() {
			return
		}
	}
}
