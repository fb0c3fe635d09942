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

// gracePeriod is how long the rest of the family is left in peace once the command has ended.
const gracePeriod = 2 * time.Second

// A guard is the process that starts the command, and ends its family in time.
type guard struct {
	family  family
	reports *json.Encoder

	// These are as the parent last ordered.
	notice     time.Duration
	deadline   instant
	foreground bool

	outcome   Outcome
	sentHUP   bool      // sentHUP is set once the command has had SIGHUP, which it need not take for the end.
	sentTERM  bool      // sentTERM is set once the family has had SIGTERM.
	childless bool      // childless is set while this process has no child left.
	lingering bool      // lingering is set once the user has been told that the family keeps the lock.
	endedAt   time.Time // endedAt is when the command itself ended, or zero.
	killedAt  time.Time // killedAt is when the family first had SIGKILL, or zero.
}

// Serve is the guard process. It takes the descriptors of its two pipes, as Run
// writes them, and the command's path and arguments.
func Serve(pipes, path string, args []string) error {
	var ordersFD, reportsFD int
	_, err := fmt.Sscanf(pipes, "%d,%d", &ordersFD, &reportsFD)
	if err != nil || !isPipe(ordersFD) {
		return errors.New("only `setmeet lock` can start a guard")
	}
	// A daemon that the command starts must not keep the pipes open.
	syscall.CloseOnExec(ordersFD)
	syscall.CloseOnExec(reportsFD)
	// The guard discards its own signals. Whoever signals every process of a service
	// reaches the parent too, which passes the signal on.
	Notify(make(chan os.Signal, 1))
	childChanged := make(chan os.Signal, 1)
	signal.Notify(childChanged, syscall.SIGCHLD)

	orders := decodeAll[order](os.NewFile(uintptr(ordersFD), "orders"))
	first, parentLives := <-orders
	g := &guard{
		reports:    json.NewEncoder(os.NewFile(uintptr(reportsFD), "reports")),
		notice:     first.Notice,
		deadline:   first.Deadline,
		foreground: first.Foreground,
	}
	if !parentLives || g.deadline.until() <= g.notice {
		g.outcome.Lapsed = true
	} else {
		g.run(path, args, orders, childChanged)
	}
	g.report(report{Ended: &g.outcome})
	return nil
}

func isPipe(fd int) bool {
	var stat unix.Stat_t
	err := unix.Fstat(fd, &stat)
	return err == nil && stat.Mode&unix.S_IFMT == unix.S_IFIFO
}

func (g *guard) report(r report) {
	_ = g.reports.Encode(r) // A parent that has gone also ends its orders.
}

// run starts the command, and returns when the lock may be released.
func (g *guard) run(path string, args []string, orders <-chan order, childChanged <-chan os.Signal) {
	if err := g.startCommand(path, args); err != nil {
		fmt.Fprintf(os.Stderr, "setmeet: %q: %v\n", args[0], err)
		g.outcome.Status = FailureStatus(err)
		return
	}
	g.report(report{Started: g.family.group})

	poll := time.NewTicker(pollEvery(g.notice))
	defer poll.Stop()
	for !g.done() {
		select {
		case <-poll.C:
		case <-childChanged:
		case o, parentLives := <-orders:
			if parentLives {
				g.obey(o)
			} else {
				orders = nil
				g.kill()
			}
		}
		g.reap()
		g.enforce()
	}
}

func (g *guard) startCommand(path string, args []string) error {
	attributes := &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Setpgid: true, Foreground: g.foreground},
	}
	g.family.adopted = adopt()
	prepareGuard(attributes.Sys)
	pid, err := syscall.ForkExec(path, args, attributes)
	if errors.Is(err, syscall.ENOEXEC) {
		// As with execvp, a script without #! is given to the shell.
		shellArgs := append([]string{"sh", path}, args[1:]...)
		pid, err = syscall.ForkExec("/bin/sh", shellArgs, attributes)
	}
	g.family.group = pid
	return err
}

// obey passes on no signal once the notice has begun, so that none can continue a
// stopped command whose lease has run out.
func (g *guard) obey(o order) {
	g.deadline = o.Deadline
	g.foreground = o.Foreground
	if o.Signal != 0 && g.deadline.until() > g.notice {
		g.forward(o.Signal)
	}
}

// forward passes on a signal that the parent has got.
func (g *guard) forward(s syscall.Signal) {
	switch {
	case !AsksToEnd(s):
		if !g.commandEnded() {
			g.family.signalGroup(s)
		}
	case s == syscall.SIGHUP && !g.commandEnded():
		g.sentHUP = true
		g.family.signalGroup(s)
		g.family.signalGroup(syscall.SIGCONT)
	case g.lingering:
		// A second signal kills no sooner than this, because timeout(1) sends its one signal twice.
		g.kill()
	default:
		g.outcome.Interrupted = true
		g.askToEnd(s)
	}
}

func (g *guard) askToEnd(s syscall.Signal) {
	if s == syscall.SIGTERM {
		g.sentTERM = true
	}
	g.family.signalAll(s)
}

func (g *guard) kill() {
	g.family.kill()
	if !g.killed() {
		g.killedAt = time.Now()
	}
}

func (g *guard) commandEnded() bool { return !g.endedAt.IsZero() }

func (g *guard) killed() bool { return !g.killedAt.IsZero() }

// reap collects every child that has ended, adopted orphans too, and notes what the command has done.
func (g *guard) reap() {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG|unix.WUNTRACED, nil)
		if pid <= 0 {
			g.childless = errors.Is(err, unix.ECHILD)
			return
		}
		// The command leads its group, so the two have one number.
		if pid != g.family.group || g.commandEnded() {
			continue
		}
		if status.Stopped() {
			g.report(report{Stopped: status.StopSignal()})
		} else {
			g.noteEnd(status)
		}
	}
}

// noteEnd notes the end of the command itself. The terminal's signals do not come by
// way of the parent, so the status is the only sign of them.
func (g *guard) noteEnd(status unix.WaitStatus) {
	o := &g.outcome
	o.Signaled = status.Signaled()
	if o.Signaled {
		o.Status = signalStatusBase + int(status.Signal())
	} else {
		o.Status = status.ExitStatus()
	}

	// A command that catches a signal and then exits usually gives the same status.
	by := syscall.Signal(o.Status - signalStatusBase)
	o.Typed = !o.Interrupted && g.foreground && (by == syscall.SIGINT || by == syscall.SIGQUIT)
	hungUp := by == syscall.SIGHUP && (g.sentHUP || g.foreground)
	if o.Typed || hungUp {
		o.Interrupted = true
	}
	g.endedAt = time.Now()
	g.report(report{Exited: true})
}

// enforce sends whatever signal is due. docs/lock.md has the cases as a table.
func (g *guard) enforce() {
	if g.done() {
		return
	}
	left := g.deadline.until()
	graceOver := g.commandEnded() && time.Since(g.endedAt) > gracePeriod
	crashed := g.commandEnded() && !g.outcome.Interrupted
	switch {
	case left <= killNotice(g.notice):
		g.outcome.Lapsed = true
		g.kill()
	case g.killed():
		g.kill()
	case left <= g.notice && !g.outcome.Lapsed:
		g.outcome.Lapsed = true
		g.askToEnd(syscall.SIGTERM)
	case graceOver && (g.outcome.Lapsed || crashed):
		// No user is there to send a second signal.
		g.kill()
	case (graceOver || crashed) && !g.sentTERM:
		// An interrupt may not have been enough: a shell's background jobs ignore SIGINT.
		g.askToEnd(syscall.SIGTERM)
	case graceOver && !g.lingering:
		g.lingering = true
		g.report(report{Lingering: true})
	}
}

// done reports whether the lock may be released. The family may stay only if the
// command has ended by itself.
func (g *guard) done() bool {
	if !g.commandEnded() {
		return false
	}
	o := g.outcome
	endedByItself := !o.Signaled && !o.Interrupted && !o.Lapsed && !g.killed()
	if endedByItself {
		return true
	}
	familyGone := g.childless && (g.family.adopted || !g.family.groupLives())
	if familyGone {
		return true
	}
	// What outlasts SIGKILL is waited for while that keeps the lock, unless it may be
	// a zombie that another process has to reap.
	outlastsKill := g.killed() && time.Since(g.killedAt) > gracePeriod
	return outlastsKill && (o.Lapsed || !g.family.adopted)
}
