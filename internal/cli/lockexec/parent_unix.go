//go:build unix

package lockexec

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// On Unix there are three processes, each leading a process group. The parent
// renews the lease. The guard starts the command, and kills the command's family
// when the deadline comes or the parent's pipe closes. So it is in time even if the
// parent has been killed or stopped. If the guard is killed, the parent does that.

// Signals are those that a command is to get. The first four ask it to end.
var Signals = []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2}

// AsksToEnd tells those four.
func AsksToEnd(s os.Signal) bool { return slices.Contains(Signals[:4], s) }

// An order goes from the parent to the guard.
type order struct {
	Deadline   instant
	Foreground bool           `json:",omitempty"` // the command has the terminal
	Signal     syscall.Signal `json:",omitempty"`
	Notice     time.Duration  `json:",omitempty"` // in the first alone
}

// A report goes the other way.
type report struct {
	Started   int            `json:",omitempty"` // the command's process group
	Stopped   syscall.Signal `json:",omitempty"`
	Exited    bool           `json:",omitempty"` // the command itself
	Lingering bool           `json:",omitempty"`
	Ended     *Outcome       `json:",omitempty"`
}

// An instant is a reading of two clocks that all processes share. A span of time
// would not do, as either process may be paused while it is on its way.
type instant struct{ Mono, Wall time.Duration }

func now() instant {
	var mono unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &mono) // every system has this clock
	return instant{time.Duration(mono.Nano()), time.Duration(time.Now().UnixNano())}
}

func (i instant) until() time.Duration {
	t := now()
	return min(i.Mono-t.Mono, i.Wall-t.Wall)
}

type parent struct {
	*Command
	family
	orders     *json.Encoder
	terminal   terminal
	foreground bool // is with the command
	lent       bool // it has been, at some time
}

// Run returns when the command has ended. It starts this program again as
// `PROGRAM guard PIPES PATH ARG…`, which must call Serve.
func Run(c Command) (Outcome, error) {
	p := &parent{Command: &c}
	p.adopted, p.strangers = adopt(), p.descendants()
	guard, orders, reports, err := start(&c)
	if err != nil {
		return Outcome{Status: cannotRun}, fmt.Errorf("cannot start the command's guard: %w", err)
	}
	defer orders.Close()
	p.orders, p.terminal = json.NewEncoder(orders), openTerminal()
	defer p.terminal.close()
	p.foreground = p.terminal.interactive()
	p.lent = p.foreground
	p.send(order{Notice: c.Notice})
	outcome := p.follow(reports)
	if err = guard.Wait(); outcome == nil {
		p.sweep()
	}
	if p.takeTerminal(); p.lent {
		p.terminal.reclaim()
	}
	if outcome == nil {
		return Outcome{Status: LapsedStatus}, fmt.Errorf("the command's guard has gone (%w), so the command has been killed", err)
	}
	return *outcome, nil
}

// PassOn lets the caller see Ctrl-C as it would without the lock: a shell stops its
// script only if it gets the signal too, and its child dies of it. So this may not return.
func (o Outcome) PassOn() {
	if !o.Signaled || !o.Interrupted {
		return
	}
	s := syscall.Signal(o.Status - 128)
	if o.Typed {
		_ = unix.Kill(0, s) // our own group exists
	}
	// Go answers SIGQUIT with a dump of its stacks, and no signal kills a container's first process.
	if s == syscall.SIGINT && !signal.Ignored(s) && os.Getpid() != 1 {
		signal.Reset(s)
		_ = unix.Kill(os.Getpid(), s)
		time.Sleep(5 * time.Second) // another thread may take the signal
	}
}

func start(c *Command) (guard *exec.Cmd, orders *os.File, reports <-chan report, err error) {
	program, programErr := ownProgram()
	theirOrders, orders, ordersErr := os.Pipe()
	from, theirReports, reportsErr := os.Pipe()
	defer theirOrders.Close()
	defer theirReports.Close()
	// The pipes keep their numbers, so as to displace no descriptor that the command is to inherit.
	pipes := fmt.Sprintf("%d,%d", theirOrders.Fd(), theirReports.Fd())
	guard = &exec.Cmd{
		Path: program, Args: append([]string{os.Args[0], "guard", pipes, c.Path}, c.Args...), Env: c.Env,
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if err = errors.Join(programErr, ordersErr, reportsErr, keepOnExec(theirOrders), keepOnExec(theirReports)); err == nil {
		err = guard.Start()
	}
	return guard, orders, decodeAll[report](from), err
}

func keepOnExec(file *os.File) error {
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETFD, 0)
	return err
}

// decodeAll closes the channel, and the pipe, at the pipe's end.
func decodeAll[T any](pipe *os.File) <-chan T {
	values := make(chan T)
	go func() {
		defer close(values)
		defer pipe.Close()
		for decoder := json.NewDecoder(pipe); ; {
			var value T
			if decoder.Decode(&value) != nil {
				return
			}
			values <- value
		}
	}()
	return values
}

// send reads the clocks before the lease, so that a pause can only bring the deadline forward.
func (p *parent) send(o order) {
	t := now()
	left := p.Remaining()
	o.Deadline, o.Foreground = instant{t.Mono + left, t.Wall + left}, p.foreground
	_ = p.orders.Encode(o) // a guard that has gone also ends its reports
}

// follow returns nil if the guard ends without saying how the command did.
func (p *parent) follow(reports <-chan report) *Outcome {
	renewals := time.NewTicker(p.Notice / 8)
	defer renewals.Stop()
	for {
		select {
		case <-renewals.C:
			p.send(order{})
		case s := <-p.Signals:
			p.send(order{Signal: s.(syscall.Signal)})
		case <-p.terminal.stops:
			p.send(order{Signal: syscall.SIGTSTP})
		case r, open := <-reports:
			switch {
			case !open || r.Ended != nil:
				return r.Ended
			case r.Started != 0:
				p.group = r.Started
			case r.Exited:
				p.takeTerminal() // for a second Ctrl-C
			case r.Lingering:
				fmt.Fprintln(os.Stderr, "setmeet: keeping the lock until all that the command started has ended; signal again to kill it")
			case p.terminal.File != nil && r.Stopped != syscall.SIGSTOP:
				p.suspend(r.Stopped)
			}
		}
	}
}

func (p *parent) giveTerminal() bool {
	p.foreground = p.terminal.pass(ownGroup(), p.group)
	p.lent = p.lent || p.foreground
	return p.foreground
}

func (p *parent) takeTerminal() {
	p.terminal.pass(p.group, ownGroup())
	p.foreground = false
}

// suspend does for a command that the terminal has stopped what would have happened
// in one process group: the job stops, until the shell continues it.
func (p *parent) suspend(by syscall.Signal) {
	if asked := by != syscall.SIGTSTP; !asked || !p.giveTerminal() {
		wanted := asked || p.foreground
		p.takeTerminal()
		if stopJob(); wanted {
			p.giveTerminal()
		}
	}
	p.send(order{Signal: syscall.SIGCONT})
}
