package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/wire"
)

// A Shell runs commands on other hosts, as ssh does.
type Shell struct {
	// Command is the program with any options, which are split as a shell would.
	Command string
	// Stderr gets what it and the remote command write to standard error.
	Stderr io.Writer
}

// Start runs the words on the host, and returns the link to their input and output.
func (s Shell) Start(ctx context.Context, host string, words []string, limits Limits) (*Link, error) {
	if strings.HasPrefix(host, "-") || strings.Contains(host, "@-") {
		return nil, errors.New("a host may not start with '-', since the remote shell would take it for an option")
	}
	argv, err := splitCommand(s.Command, runtime.GOOS == "windows")
	if err != nil || len(argv) == 0 {
		return nil, failure.New(CodeRemoteShell, "%q is not a command", s.Command).Advise("{rsh} takes one such as ssh")
	}
	argv = append(argv, host)
	argv = append(argv, remoteCommand(words)...)

	running, stop := context.WithCancel(ctx)
	p := &process{cmd: exec.CommandContext(running, argv[0], argv[1:]...), program: words[0], stop: stop}
	// Hiding the file gives the shell a pipe, so that no child that outlives it
	// holds our caller's open.
	p.cmd.Stderr = struct{ io.Writer }{s.Stderr}
	// SIGTERM lets ssh put the terminal back after a password prompt.
	p.cmd.Cancel = func() error { return p.cmd.Process.Signal(syscall.SIGTERM) }
	p.cmd.WaitDelay = 250 * time.Millisecond
	if err := p.start(); err != nil {
		stop()
		return nil, failure.New(CodeRemoteShell, "cannot run the remote shell: %v", err).Advise("{rsh} names another")
	}
	link := newLink(ctx, p, limits)
	link.isPrompting = func() bool { return isPrompting(p.cmd.Process.Pid) }
	link.measure(0)
	return link, nil
}

type process struct {
	io.Reader
	io.WriteCloser
	cmd     *exec.Cmd
	program string
	stop    context.CancelFunc
}

func (p *process) start() (err error) {
	if p.WriteCloser, err = p.cmd.StdinPipe(); err != nil {
		return err
	}
	if p.Reader, err = p.cmd.StdoutPipe(); err != nil {
		return err
	}
	return p.cmd.Start()
}

func (p *process) finish(reason error) error {
	_ = p.Close()
	defer p.stop()
	patience := time.Duration(0)
	if reason == nil || errors.Is(reason, wire.ErrHangUp) {
		patience = farewellMax
	}
	defer time.AfterFunc(patience, p.stop).Stop()
	_ = p.cmd.Wait() // a proven result stands, however the shell ends
	return explain(reason, p.cmd.ProcessState, p.program)
}

func explain(reason error, exit *os.ProcessState, program string) error {
	var foreign wire.ForeignError
	switch status := exit.ExitCode(); {
	case errors.As(reason, &foreign):
		return fmt.Errorf("%w; a login banner or a shell start-up file must not write to standard output", reason)
	case !errors.Is(reason, wire.ErrHangUp) || status <= 0:
		return reason
	case status == 127:
		return failure.New(CodeRemoteShell, "%q was not found on that host", program).
			Advise("install it there, or give its path with {remote-command}")
	case status == 2:
		return fmt.Errorf("%w: the remote shell exited with status 2; if setmeet there does not know a flag, update it", reason)
	default:
		return fmt.Errorf("%w: the remote shell exited with status %d", reason, status)
	}
}
