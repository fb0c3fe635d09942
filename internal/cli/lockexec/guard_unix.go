//go:build unix

package lockexec

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// linger is how long the rest of the family is left in peace once the command has ended.
const linger = 2 * time.Second

// A watch is the guard's view of the command.
type watch struct {
	family
	reports    *json.Encoder
	notice     time.Duration
	deadline   instant
	foreground bool

	outcome   Outcome
	hungUp    bool // the command was sent SIGHUP, which it may take for something else than the end
	warned    bool // the family was sent SIGTERM
	childless bool
	lingering bool      // the user has been told that the family keeps the lock
	ended     time.Time // the command itself
	killed    time.Time
}

// Serve is the guard process, for the descriptors of its pipes, and a command's path and arguments.
func Serve(pipes, path string, args []string) error {
	var ordersFile, reportsFile int
	var stat unix.Stat_t
	if _, err := fmt.Sscanf(pipes, "%d,%d", &ordersFile, &reportsFile); err != nil || unix.Fstat(ordersFile, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFIFO {
		return errors.New("only `setmeet lock` can start a guard")
	}
	// A daemon that the command starts must not keep the pipes open.
	syscall.CloseOnExec(ordersFile)
	syscall.CloseOnExec(reportsFile)
	// Whoever signals every process of a service reaches the parent too.
	Notify(make(chan os.Signal, 1))
	children := make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)

	orders := decodeAll[order](os.NewFile(uintptr(ordersFile), "orders"))
	first, open := <-orders
	w := &watch{reports: json.NewEncoder(os.NewFile(uintptr(reportsFile), "reports")), notice: first.Notice, deadline: first.Deadline, foreground: first.Foreground}
	if w.outcome.Lapsed = !open || w.deadline.until() <= w.notice; !w.outcome.Lapsed && w.start(path, args) {
		w.run(orders, children)
	}
	w.report(report{Ended: &w.outcome})
	return nil
}

func (w *watch) report(r report) { _ = w.reports.Encode(r) } // a parent that has gone also ends its orders

func (w *watch) start(path string, args []string) bool {
	attributes := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true, Foreground: w.foreground}}
	w.adopted = adopt()
	prepareGuard(attributes.Sys)
	var err error
	if w.group, err = syscall.ForkExec(path, args, attributes); errors.Is(err, syscall.ENOEXEC) { // a script without #!, as execvp has it
		w.group, err = syscall.ForkExec("/bin/sh", append([]string{"sh", path}, args[1:]...), attributes)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "setmeet: %q: %v\n", args[0], err)
		w.outcome.Status = FailureStatus(err)
		return false
	}
	w.report(report{Started: w.group})
	return true
}

func (w *watch) run(orders <-chan order, children <-chan os.Signal) {
	poll := time.NewTicker(pollEvery(w.notice))
	defer poll.Stop()
	for !w.over() {
		select {
		case <-poll.C:
		case <-children:
		case o, open := <-orders:
			if !open {
				orders = nil
				w.kill()
			} else if w.deadline, w.foreground = o.Deadline, o.Foreground; o.Signal != 0 && w.deadline.until() > w.notice {
				w.signal(o.Signal)
			}
		}
		w.reap()
		w.enforce()
	}
}

// signal passes on one that the parent has got.
func (w *watch) signal(s syscall.Signal) {
	running := w.ended.IsZero()
	switch {
	case !AsksToEnd(s):
		if running {
			w.signalGroup(s)
		}
	case s == syscall.SIGHUP && running:
		w.hungUp = true
		w.signalGroup(s)
		w.signalGroup(syscall.SIGCONT)
	case w.lingering: // and no sooner, because timeout(1) sends its one signal twice
		w.kill()
	default:
		w.outcome.Interrupted = true
		w.ask(s)
	}
}

func (w *watch) ask(s syscall.Signal) {
	w.warned = w.warned || s == syscall.SIGTERM
	w.family.ask(s)
}

func (w *watch) kill() {
	if w.family.kill(); w.killed.IsZero() {
		w.killed = time.Now()
	}
}

func (w *watch) reap() {
	for {
		var status unix.WaitStatus
		switch pid, err := unix.Wait4(-1, &status, unix.WNOHANG|unix.WUNTRACED, nil); {
		case pid <= 0:
			w.childless = errors.Is(err, unix.ECHILD)
			return
		case pid != w.group || !w.ended.IsZero():
		case status.Stopped():
			w.report(report{Stopped: status.StopSignal()})
		default:
			w.finish(status)
		}
	}
}

// finish notes the end of the command itself. The terminal's signals do not come by
// way of the parent, so the status is the only sign of them.
func (w *watch) finish(status unix.WaitStatus) {
	o := &w.outcome
	if o.Status, o.Signaled = status.ExitStatus(), status.Signaled(); o.Signaled {
		o.Status = 128 + int(status.Signal())
	}
	by := syscall.Signal(o.Status - 128)
	o.Typed = !o.Interrupted && w.foreground && (by == syscall.SIGINT || by == syscall.SIGQUIT)
	o.Interrupted = o.Interrupted || o.Typed || by == syscall.SIGHUP && (w.hungUp || w.foreground)
	w.ended = time.Now()
	w.report(report{Exited: true})
}

func (w *watch) enforce() {
	if w.over() {
		return
	}
	ended := !w.ended.IsZero()
	overdue := ended && time.Since(w.ended) > linger
	switch left := w.deadline.until(); {
	case left <= w.notice/4:
		w.outcome.Lapsed = true
		w.kill()
	case !w.killed.IsZero():
		w.kill()
	case left <= w.notice && !w.outcome.Lapsed:
		w.outcome.Lapsed = true
		w.ask(syscall.SIGTERM)
	case overdue && (w.outcome.Lapsed || !w.outcome.Interrupted): // no one is there to send a second signal
		w.kill()
	case !w.warned && (overdue || ended && !w.outcome.Interrupted): // a shell's background jobs ignore SIGINT
		w.ask(syscall.SIGTERM)
	case overdue && !w.lingering:
		w.lingering = true
		w.report(report{Lingering: true})
	}
}

// over lets the family stay only if the command has ended by itself.
func (w *watch) over() bool {
	switch o := w.outcome; {
	case w.ended.IsZero():
		return false
	case !o.Signaled && !o.Interrupted && !o.Lapsed && w.killed.IsZero(), w.childless && (w.adopted || !w.groupLives()):
		return true
	}
	// What outlasts SIGKILL is waited for while that keeps the lock, unless it may be a zombie of another's.
	return !w.killed.IsZero() && time.Since(w.killed) > linger && (w.outcome.Lapsed || !w.adopted)
}
