//go:build unix

package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The guard's ends of the pipes.
const (
	ordersFile = 3 + iota
	reportsFile
)

// lingerMax is how long the rest of the group may take, once a command that was
// told to end has done so.
const lingerMax = 2 * time.Second

// A watch is the guard's view of the command.
type watch struct {
	reports  *json.Encoder
	notice   time.Duration
	deadline instant
	group    int

	outcome Outcome
	ended   time.Time // the command itself
	killed  time.Time
}

// Serve is the guard process, for a command's path and its arguments.
func Serve(path string, args []string) error {
	var stat unix.Stat_t
	if unix.Fstat(ordersFile, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFIFO {
		return errors.New("only `setmeet lock` can start a guard")
	}
	// A daemon that the command starts must not keep the pipes open.
	syscall.CloseOnExec(ordersFile)
	syscall.CloseOnExec(reportsFile)
	// Whoever signals every process of a service reaches the parent too.
	Notify(make(chan os.Signal, 1))
	children := make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)

	orders := decodeAll[order](os.NewFile(ordersFile, "orders"))
	first, open := <-orders
	w := &watch{reports: json.NewEncoder(os.NewFile(reportsFile, "reports")), notice: first.Notice, deadline: first.Deadline}
	if w.outcome.Lapsed = !open || w.deadline.until() <= w.notice; !w.outcome.Lapsed && w.start(path, args, first.Foreground) {
		w.run(orders, children)
	}
	w.report(report{Ended: &w.outcome})
	return nil
}

func (w *watch) report(r report) { _ = w.reports.Encode(r) } // a parent that has gone also ends its orders

func (w *watch) start(path string, args []string, foreground bool) bool {
	attributes := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true, Foreground: foreground}}
	adopt(attributes.Sys)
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
			} else if w.deadline = o.Deadline; o.Signal != 0 && w.deadline.until() > w.notice {
				w.signal(o.Signal)
			}
		}
		w.reap()
		w.enforce()
	}
}

func (w *watch) signal(s syscall.Signal) {
	_ = unix.Kill(-w.group, s) // the group may be empty
	if asksToEnd(s) {
		w.outcome.Interrupted = true
		_ = unix.Kill(-w.group, syscall.SIGCONT) // or a stopped process would not hear of it
	}
}

func asksToEnd(s os.Signal) bool { return slices.Contains(Signals[:4], s) }

func (w *watch) kill() {
	if w.signal(syscall.SIGKILL); w.killed.IsZero() {
		w.outcome.Interrupted, w.killed = true, time.Now()
	}
}

func (w *watch) reap() {
	for {
		var status unix.WaitStatus
		switch pid, _ := unix.Wait4(-1, &status, unix.WNOHANG|unix.WUNTRACED, nil); {
		case pid <= 0:
			return
		case pid != w.group:
		case status.Stopped():
			w.report(report{Stopped: status.StopSignal()})
		case status.Signaled(): // perhaps by Ctrl-C, which does not come by way of the parent
			w.outcome.Status, w.ended, w.outcome.Interrupted = 128+int(status.Signal()), time.Now(), true
		default:
			w.outcome.Status, w.ended = status.ExitStatus(), time.Now()
		}
	}
}

func (w *watch) enforce() {
	if w.over() {
		return
	}
	switch left := w.deadline.until(); {
	case left <= w.notice/4:
		w.outcome.Lapsed = true
		w.kill()
	case left <= w.notice && !w.outcome.Lapsed:
		w.outcome.Lapsed = true
		w.signal(syscall.SIGTERM)
	case !w.ended.IsZero() && time.Since(w.ended) > lingerMax:
		w.kill()
	}
}

// over lets nothing of an interrupted command's group stay. But it does not wait
// for ever on what has been killed, which may be a zombie of another's.
func (w *watch) over() bool {
	return !w.ended.IsZero() && (!w.outcome.Interrupted || unix.Kill(-w.group, 0) != nil || !w.killed.IsZero() && time.Since(w.killed) > lingerMax)
}
