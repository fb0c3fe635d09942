//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/setmeet/setmeet/internal/testkit/cable"
)

func TestHowALockedCommandEnds(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*scene){
		"slow children": slowChildren, "second signal": secondSignal, "interrupt": interrupt, "crash": crash, "handled hang-up": handledHangUp,
	})
}

// startHeard is start, with the errors in a file that can be read while it runs.
func (s *scene) startHeard(script string, flags ...string) (*exec.Cmd, func(string)) {
	cmd := exec.Command("setmeet", append(append([]string{"lock", "--ttl=1m"}, flags...), s.lock, "--", "sh", "-c", script)...)
	said := must(os.Create(filepath.Join(s.dir, "said")))
	defer said.Close()
	cmd.Dir, cmd.Stderr = s.dir, said
	must(0, cmd.Start())
	s.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	return cmd, func(text string) {
		eventually(s, text, func() bool { return strings.Contains(s.read("said"), text) })
	}
}

func slowChildren(s *scene) {
	holder, hear := s.startHeard(`(trap 'until test -e go; do sleep 0.05; done; echo >clean; exit' TERM; echo >ready; while :; do sleep 0.05; done) & wait`)
	s.await("ready")
	must(0, holder.Process.Signal(syscall.SIGTERM))
	hear("signal again")
	next := s.start(s.lock, "test -e clean")
	s.awaitMembers(2)
	must(0, os.WriteFile(filepath.Join(s.dir, "go"), nil, 0o600))
	s.want(next, 0, "")
}

func secondSignal(s *scene) {
	holder, hear := s.startHeard(`(trap '' TERM; echo >ready; exec sleep 100) & echo $! >child; wait`, "--hold=1h")
	s.await("ready")
	s.await("child")
	must(0, holder.Process.Signal(syscall.SIGTERM))
	hear("signal again")
	must(0, holder.Process.Signal(syscall.SIGTERM))
	s.want(s.start(s.lock, defineRuns+`! runs $(cat child)`), 0, "")
}

// A shell goes on with its script unless its child dies of the signal.
func interrupt(s *scene) {
	if signal.Ignored(syscall.SIGINT) {
		s.Skip("SIGINT is ignored here, and so in every child")
	}
	holder := s.start(s.lock, `echo >inside; exec sleep 100`)
	s.await("inside")
	waiter := s.start(s.lock, "")
	s.awaitMembers(2)
	for _, j := range []*job{waiter, holder} {
		must(0, j.Process.Signal(syscall.SIGINT))
		if j.status(); j.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGINT {
			s.Errorf("%q ended with %v", j.Args, j.ProcessState)
		}
	}
	s.awaitMembers(0)
}

// wantHeld checks that a command that has ended still has the lock, and then ends the hold.
func (s *scene) wantHeld(holder *job, status int) {
	s.Helper()
	guard := s.number("guard")
	eventually(s, "the guard end", func() bool { return syscall.Kill(guard, 0) != nil })
	s.want(s.start(s.lock, "", "-w", "0.3", "-E", "7"), 7, "")
	must(0, holder.Process.Signal(syscall.SIGTERM))
	s.want(holder, status, "")
}

func crash(s *scene) {
	s.wantHeld(s.start(s.lock, `sleep 100 & echo $PPID >guard; kill -9 $$`, "--hold=1h"), 137)
}

func handledHangUp(s *scene) {
	if signal.Ignored(syscall.SIGHUP) {
		s.Skip("SIGHUP is ignored here, and so in every child")
	}
	holder := s.start(s.lock, `trap 'sleep 100 >/dev/null 2>&1 & echo $! >daemon; exit 0' HUP; echo $PPID >guard; while :; do sleep 0.05; done`, "--hold=1h")
	s.await("guard")
	must(0, holder.Process.Signal(syscall.SIGHUP))
	daemon := s.number("daemon")
	if s.wantHeld(holder, 0); syscall.Kill(daemon, syscall.SIGKILL) != nil {
		s.Error("the daemon was killed")
	}
}

func TestALockWhoseServerFails(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*scene){"silent": silentServer, "silent at first": silentAtFirst, "restart": restartNotice})
}

func silentServer(s *scene) {
	s.start(s.lock, `echo >inside; cat`)
	s.await("inside")
	line := cable.To(s, strings.TrimPrefix(s.url, "http://"))
	url := "http://" + line.Address + "/v1/locks/a"
	timed, patient := s.start(url, "", "-w", "5", "-E", "9"), s.start(url, "", briefTTL, "--timeout=3s")
	s.awaitMembers(3)
	line.Cut()
	s.want(timed, 69, "has not answered")
	s.want(patient, 69, "gave up after 3s")
}

func silentAtFirst(s *scene) {
	pause(s.cmd.Process)
	defer s.kill()
	for _, j := range []*job{s.start(s.lock, "", "-n", "--timeout=1h"), s.start(s.lock, "", "-w", "1", "--timeout=1h")} {
		s.want(j, 69, "has not answered")
	}
}

func restartNotice(s *scene) {
	s.start(s.lock, `echo >inside; cat`, "--ttl=1h")
	s.await("inside")
	s.kill()
	s.server = startServer(s, "--data", filepath.Join(s.dir, "data"))
	for _, flag := range []string{"-n", "-w0.1"} {
		j := s.start(s.url+"/v1/locks/a", "", flag, "-E", "7")
		if s.want(j, 7, "the server has restarted; the lock opens in "); strings.Count(j.output(), "\n") != 1 {
			s.Errorf("it said %q", j.output())
		}
	}
}
