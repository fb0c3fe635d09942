//go:build unix

package lockexec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// On Unix there are three processes, each leading a process group. The parent
// renews the lease. The guard starts the command, and kills the command's family
// when the deadline comes or the parent's pipe closes. So it is in time even if the
// parent has been killed or stopped. If the guard is killed, the parent does that.
// The parent also watches the deadline itself, since the guard may have been stopped.

// forwardedSignals are those that a command is to get.
var forwardedSignals = []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2}

// AsksToEnd reports whether a signal is one that asks a process to end.
func AsksToEnd(s os.Signal) bool {
	return s == syscall.SIGHUP || s == syscall.SIGINT || s == syscall.SIGQUIT || s == syscall.SIGTERM
}

// ShellArgs returns the command that runs a script as flock -c does.
func ShellArgs(script string) []string {
	return []string{cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-c", script}
}

// A parent is the process that holds the lease, and tells the guard of it.
type parent struct {
	command  Command
	family   family
	orders   *json.Encoder
	terminal terminal

	foreground   bool // foreground is set while the command has the terminal.
	lentTerminal bool // lentTerminal is set once the command has had the terminal.
}

// Run returns when the command has ended. It starts this program again as
// `PROGRAM guard PIPES PATH ARG…`, which must call Serve.
func Run(c Command) (Outcome, error) {
	p := &parent{command: c}
	p.family.adopted = adopt()
	p.family.unrelated = p.family.descendants()
	guard, orders, reports, err := startGuard(c)
	if err != nil {
		return Outcome{Status: cannotRun}, fmt.Errorf("cannot start the command's guard: %w", err)
	}
	defer orders.Close()
	p.orders = json.NewEncoder(orders)
	p.terminal = openTerminal()
	defer p.terminal.close()
	p.foreground = p.terminal.interactive()
	p.lentTerminal = p.foreground

	p.send(order{Notice: c.Notice})
	supervised := make(chan struct{})
	overdue := make(chan bool)
	go func() { overdue <- killWhenOverdue(c, guard.Process, supervised) }()
	outcome := p.supervise(reports)
	close(supervised)
	lapsed := <-overdue
	if outcome == nil {
		p.family.kill() // This cannot wait for the guard's status, which a debugger may keep back.
	}
	err = guard.Wait()
	if outcome == nil {
		p.family.killAndReap()
	}

	p.takeTerminal()
	if p.lentTerminal {
		p.terminal.reclaim()
	}
	if outcome == nil && lapsed {
		return Outcome{Status: LapsedStatus, Lapsed: true}, nil
	}
	if outcome == nil {
		return Outcome{Status: LapsedStatus}, fmt.Errorf("the command's guard has gone (%w), so the command has been killed", err)
	}
	return *outcome, nil
}

// killWhenOverdue kills the guard when the command is due to be killed, and reports whether it did
// so before done. The reports then end, and Run kills the family, unless the guard had already
// said that the command was over.
//
// It runs apart from supervise, which blocks once a stopped guard's pipe is full.
func killWhenOverdue(c Command, guard *os.Process, done <-chan struct{}) bool {
	poll := time.NewTicker(pollEvery(c.Notice))
	defer poll.Stop()
	lost := c.Lost
	for c.Remaining() > killNotice(c.Notice) {
		select {
		case <-poll.C:
		case <-lost:
			lost = nil
		case <-done:
			return false
		}
	}
	_ = guard.Kill() // It may have ended.
	return true
}

// PassOn lets the caller see Ctrl-C as it would without the lock: a shell stops its
// script only if it gets the signal too, and its child dies of it. So this may not return.
func (o Outcome) PassOn() {
	if !o.Signaled || !o.Interrupted {
		return
	}
	s := syscall.Signal(o.Status - signalStatusBase)
	if o.Typed {
		_ = unix.Kill(0, s) // This process's own group exists.
	}
	// Go answers SIGQUIT with a dump of its stacks, and no signal kills a container's first process.
	if s == syscall.SIGINT && !signal.Ignored(s) && os.Getpid() != 1 {
		signal.Reset(s)
		_ = unix.Kill(os.Getpid(), s)
		time.Sleep(5 * time.Second) // Another thread may take the signal.
	}
}

// startGuard returns the guard process, and the parent's ends of its two pipes.
func startGuard(c Command) (guard *exec.Cmd, orders *os.File, reports <-chan report, err error) {
	program, programErr := ownProgram()
	guardsOrders, orders, ordersErr := os.Pipe()
	reportsPipe, guardsReports, reportsErr := os.Pipe()
	defer guardsOrders.Close()
	defer guardsReports.Close()
	if err := errors.Join(programErr, ordersErr, reportsErr); err != nil {
		return nil, nil, nil, err
	}

	// The pipes keep their numbers, so as to displace no descriptor that the command is to inherit.
	if err := errors.Join(keepOnExec(guardsOrders), keepOnExec(guardsReports)); err != nil {
		return nil, nil, nil, err
	}
	pipes := fmt.Sprintf("%d,%d", guardsOrders.Fd(), guardsReports.Fd())
	guard = &exec.Cmd{
		Path:        program,
		Args:        append([]string{os.Args[0], "guard", pipes, c.Path}, c.Args...),
		Env:         c.Env,
		Stdin:       os.Stdin,
		Stdout:      os.Stdout,
		Stderr:      os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if err := guard.Start(); err != nil {
		return nil, nil, nil, err
	}
	return guard, orders, decodeAll[report](reportsPipe), nil
}

func keepOnExec(file *os.File) error {
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETFD, 0)
	return err
}

// send completes an order and sends it. It reads the clocks before the lease, so that
// a pause can only bring the deadline forward.
func (p *parent) send(o order) {
	t := now()
	left := p.command.Remaining()
	o.Deadline = instant{Mono: t.Mono + left, Wall: t.Wall + left}
	o.Foreground = p.foreground
	_ = p.orders.Encode(o) // A guard that has gone also ends its reports.
}

// supervise keeps the guard told of the lease and of signals. It returns how the
// command ended, or nil if the guard ends without saying.
func (p *parent) supervise(reports <-chan report) *Outcome {
	updates := time.NewTicker(p.command.Notice / 8)
	defer updates.Stop()
	for {
		select {
		case <-updates.C:
			p.send(order{})
		case s := <-p.command.Signals:
			p.send(order{Signal: s.(syscall.Signal)})
		case <-p.terminal.stops:
			p.send(order{Signal: syscall.SIGTSTP})
		case r, guardLives := <-reports:
			if !guardLives || r.Ended != nil {
				return r.Ended
			}
			p.handle(r)
		}
	}
}

func (p *parent) handle(r report) {
	switch {
	case r.Started != 0:
		p.family.group = r.Started
	case r.Exited:
		p.takeTerminal() // A second Ctrl-C must reach this process.
	case r.Lingering:
		fmt.Fprintln(os.Stderr, "setmeet: keeping the lock until all that the command started has ended; signal again to kill it")
	case p.terminal.File != nil && r.Stopped != syscall.SIGSTOP:
		p.suspend(r.Stopped)
		p.send(order{Signal: syscall.SIGCONT})
	}
}

// giveTerminal lends the terminal to the command, if this process has it.
func (p *parent) giveTerminal() {
	p.foreground = p.terminal.pass(ownGroup(), p.family.group)
	if p.foreground {
		p.lentTerminal = true
	}
}

func (p *parent) takeTerminal() {
	p.terminal.pass(p.family.group, ownGroup())
	p.foreground = false
}

// suspend does for a command that the terminal has stopped what would have happened
// in one process group: the job stops, until the shell continues it.
func (p *parent) suspend(by syscall.Signal) {
	// Any signal but Ctrl-Z's says that the command tried to use the terminal.
	needsTerminal := by != syscall.SIGTSTP
	if needsTerminal {
		p.giveTerminal()
		if p.foreground {
			return
		}
	}
	giveBack := needsTerminal || p.foreground
	p.takeTerminal()
	stopJob()
	if giveBack {
		p.giveTerminal()
	}
}
