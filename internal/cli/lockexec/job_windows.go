package lockexec

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// forwardedSignals are Ctrl-C and the end of the console, which the command gets by itself.
var forwardedSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}

// ShellArgs returns the command that runs a script.
func ShellArgs(script string) []string {
	return []string{cmp.Or(os.Getenv("ComSpec"), "cmd.exe"), script}
}

// Run returns when the command has ended. This process first joins a job object
// that dies with it, so that the command is in the job from its first instruction.
// Windows has no signal to give notice with. At the deadline the whole job ends,
// this process too, with LapsedStatus.
func Run(c Command) (Outcome, error) {
	job, err := joinNewJob()
	if err != nil {
		return Outcome{Status: cannotRun}, fmt.Errorf("cannot make a job object for the command: %w", err)
	}
	if c.Remaining() <= c.Notice {
		return Outcome{Lapsed: true}, nil
	}
	cmd := &exec.Cmd{Path: c.Path, Args: c.Args, Env: c.Env, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if c.ViaShell {
		// cmd.exe does not undo the usual quoting. Under /S it takes off the outer quotes and no more.
		cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `"` + c.Path + `" /D /S /C "` + c.Args[1] + `"`}
	}
	if err := cmd.Start(); err != nil {
		fmt.Fprintf(os.Stderr, "setmeet: %v\n", err)
		return Outcome{Status: FailureStatus(err)}, nil
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	interrupted := false
	poll := time.Tick(pollEvery(c.Notice))
	lost := c.Lost
	for c.Remaining() > killNotice(c.Notice) {
		select {
		case <-poll:
		case <-lost:
			lost = nil
		case <-c.Signals:
			interrupted = true
		case <-ended:
			if !interrupted {
				// The command has ended by itself, so what it has started may stay.
				err = setJobLimits(job, 0)
			}
			return Outcome{Status: cmd.ProcessState.ExitCode(), Interrupted: interrupted}, err
		}
	}
	// The message gets only a moment, since a console can block its writers.
	go fmt.Fprintln(os.Stderr, "setmeet: the lease could not be renewed, so the command is stopped")
	time.Sleep(pollEvery(c.Notice) / 2)
	return Outcome{Status: LapsedStatus, Lapsed: true}, windows.TerminateJobObject(job, LapsedStatus)
}

// joinNewJob puts this process in a job whose processes all end when this one does.
func joinNewJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	if err := setJobLimits(job, windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); err != nil {
		return 0, err
	}
	return job, windows.AssignProcessToJobObject(job, windows.CurrentProcess())
}

func setJobLimits(job windows.Handle, flags uint32) error {
	limits := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
	limits.BasicLimitInformation.LimitFlags = flags
	var pinned runtime.Pinner // The call takes the address as a number.
	pinned.Pin(limits)
	defer pinned.Unpin()
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
	return err
}

// Serve is the guard process, of which Windows has no need.
func Serve(_, _ string, _ []string) error { return errors.ErrUnsupported }

// AsksToEnd reports whether a signal asks a process to end, as all do on Windows.
func AsksToEnd(os.Signal) bool { return true }

// PassOn has nothing to do, since Ctrl-C reaches every process of a console.
func (Outcome) PassOn() {}
