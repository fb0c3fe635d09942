//go:build unix

package guard

import (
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
// renews the lease. The guard starts the command, and kills the command's group
// when the deadline comes or the parent's pipe closes. So it is in time even if the
// parent has been killed or stopped. If the guard is killed, the parent does that.

// Signals are those that a command is to get. The first four ask it to end.
var Signals = []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2}

// An order goes from the parent to the guard.
type order struct {
	Deadline instant
	Signal   syscall.Signal `json:",omitempty"`
	// In the first alone.
	Notice     time.Duration `json:",omitempty"`
	Foreground bool          `json:",omitempty"`
}

// A report goes the other way.
type report struct {
	Started int            `json:",omitempty"` // the command's process group
	Stopped syscall.Signal `json:",omitempty"`
	Ended   *Outcome       `json:",omitempty"`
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
	orders   *json.Encoder
	terminal terminal
	group    int
}

// Run returns when the command has ended. It starts this program again as
// `PROGRAM guard PATH ARG…`, which must call Serve.
func Run(c Command) (Outcome, error) {
	guard, orders, reports, err := start(&c)
	if err != nil {
		return Outcome{}, fmt.Errorf("cannot start the command's guard: %w", err)
	}
	defer orders.Close()
	p := &parent{Command: &c, orders: json.NewEncoder(orders), terminal: openTerminal()}
	defer p.terminal.close()
	p.send(order{Notice: c.Notice, Foreground: p.terminal.interactive()})
	outcome := p.follow(reports)
	if outcome == nil && p.group != 0 {
		_ = unix.Kill(-p.group, unix.SIGKILL) // it may be empty
		awaitEmpty(p.group, time.Second)
	}
	p.terminal.pass(p.group, ownGroup())
	if err := guard.Wait(); outcome == nil {
		return Outcome{}, fmt.Errorf("the command's guard has gone (%w), so the command has been killed", err)
	}
	return *outcome, nil
}

func start(c *Command) (guard *exec.Cmd, orders *os.File, reports <-chan report, err error) {
	program, programErr := os.Executable()
	theirOrders, orders, ordersErr := os.Pipe()
	from, theirReports, reportsErr := os.Pipe()
	defer theirOrders.Close()
	defer theirReports.Close()
	guard = &exec.Cmd{
		Path: program, Args: append([]string{os.Args[0], "guard", c.Path}, c.Args...), Env: c.Env,
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, ExtraFiles: []*os.File{theirOrders, theirReports},
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if err = errors.Join(programErr, ordersErr, reportsErr); err == nil {
		err = guard.Start()
	}
	return guard, orders, decodeAll[report](from), err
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
	o.Deadline = instant{t.Mono + left, t.Wall + left}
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
		case r, open := <-reports:
			switch {
			case !open || r.Ended != nil:
				return r.Ended
			case r.Started != 0:
				p.group = r.Started
			case p.terminal.File != nil && r.Stopped != syscall.SIGSTOP:
				p.suspend(r.Stopped)
			}
		}
	}
}

// suspend does for a command that the terminal has stopped what would have happened
// in one process group: the job stops, until the shell continues it.
func (p *parent) suspend(by syscall.Signal) {
	if by == syscall.SIGTSTP || !p.terminal.pass(ownGroup(), p.group) {
		p.terminal.pass(p.group, ownGroup())
		continued := make(chan os.Signal, 1)
		signal.Notify(continued, syscall.SIGCONT)
		_ = unix.Kill(0, syscall.SIGTSTP) // our own group exists
		select {
		case <-continued:
		case <-time.After(200 * time.Millisecond): // a job that no shell controls does not stop
		}
		signal.Stop(continued)
		p.terminal.pass(ownGroup(), p.group)
	}
	p.send(order{Signal: syscall.SIGCONT})
}

// awaitEmpty gives a process group's members some time to end.
func awaitEmpty(group int, within time.Duration) {
	for end := time.Now().Add(within); unix.Kill(-group, 0) == nil && time.Now().Before(end); {
		time.Sleep(time.Millisecond)
	}
}
