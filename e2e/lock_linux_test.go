package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/setmeet/setmeet/internal/testkit/cable"
)

// terminal starts an interactive shell on a terminal of its own, to be typed at.
func (s *scene) terminal() (press func(keys string), want func(file, text string)) {
	shell := exec.Command(need(s.T, "install util-linux", "script"), "-qfc", "bash --norc -i", "screen")
	shell.Dir = s.dir
	// The shell would otherwise save these lines in the developer's own history.
	shell.Env = append(os.Environ(), "LOCK="+s.lock, "HISTFILE=")
	keyboard := must(shell.StdinPipe())
	must(0, shell.Start())
	s.Cleanup(func() { _ = shell.Process.Kill(); _ = shell.Wait() })
	return func(keys string) { must(keyboard.Write([]byte(keys))) }, func(file, text string) {
		s.Helper()
		if got := s.await(file); got != text {
			s.Fatalf("%s has %q, want %q; the screen is\n%s", file, got, text, s.read("screen"))
		}
	}
}

func (s *scene) write(name, text string) {
	must(0, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

func TestALockedCommandHasTheTerminal(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*scene){"reading": reading, "Ctrl-C": ctrlC, "trapped Ctrl-C": trappedCtrlC, "Ctrl-Z in a pipeline": ctrlZInAPipeline})
}

func reading(s *scene) {
	press, want := s.terminal()
	press(`setmeet lock $LOCK -- sh -c 'read a; echo $a >first; read a; echo $a >second; exec sleep 100'` + "\n")
	s.awaitMembers(1)
	press("one\n")
	want("first", "one")
	press("\x1a") // Ctrl-Z
	eventually(s, "the job stop", func() bool { return strings.Contains(s.read("screen"), "Stopped") })
	press("echo >resuming; fg\n")
	s.await("resuming")
	press("two\n")
	want("second", "two")
	press("\x03") // Ctrl-C
	s.awaitMembers(0)
	press("echo $? >status\n")
	want("status", "130")

	// In a pipeline the command gets the terminal when it asks, and a script gets it back.
	press(`sh -c 'echo | setmeet lock $LOCK -- sh -c "echo >asking; head -n 1 /dev/tty >third"; head -n 1 >fourth'` + "\n")
	s.await("asking")
	press("three\nfour\n")
	want("third", "three")
	want("fourth", "four")
}

func ctrlC(s *scene) {
	press, want := s.terminal()
	s.write("script", `setmeet lock $LOCK -- sh -c "echo >$1.inside; exec sleep 100"; echo >next`)
	for name, line := range map[string]string{"a": "bash script a", "b": "sh script b", "c": "bash script c </dev/null"} {
		press(line + "\n")
		s.await(name + ".inside")
		press("\x03")
		s.awaitMembers(0)
		press("test -e next; echo $? >" + name + "\n")
		want(name, "1")
	}
}

func trappedCtrlC(s *scene) {
	press, _ := s.terminal()
	s.write("script", `trap 'exit 130' INT; sh -c 'echo $$ >child; exec sleep 100' & wait`)
	press("setmeet lock --hold 1h $LOCK -- bash script\n")
	s.await("child")
	press("\x03")
	s.want(s.start(s.lock, defineRuns+`! runs $(cat child)`), 0, "")
}

func ctrlZInAPipeline(s *scene) {
	press, _ := s.terminal()
	press(`setmeet lock --ttl 1m $LOCK -- sh -c 'echo $$ >command; exec sleep 100' | cat` + "\n")
	stat := "/proc/" + s.await("command") + "/stat"
	isStopped := func() bool { return strings.Contains(string(must(os.ReadFile(stat))), ") T ") }
	for round := 1; round <= 2; round++ {
		press("\x1a")
		eventually(s, "the job stop", func() bool { return isStopped() && strings.Count(s.read("screen"), "Stopped") == round })
		press("fg\n")
		eventually(s, "the job go on", func() bool { return !isStopped() })
	}
	press("\x03")
	s.awaitMembers(0)
}

func TestALockReachesOtherProcessGroups(t *testing.T) {
	t.Parallel()
	// The child has a session of its own, and the grandchild is also an orphan.
	const scattered = `echo $PPID >guard; echo $$ >command; (setsid sh -c 'echo $$ >grandchild; exec sleep 100' &); setsid sh -c 'echo $$ >child; exec sleep 100' & wait`
	endedBy := func(status int, end func(*scene, *job, *cable.Cable)) func(*scene) {
		return func(s *scene) {
			line := cable.To(s, strings.TrimPrefix(s.url, "http://"))
			holder := s.start("http://"+line.Address+"/v1/locks/a", scattered, briefTTL)
			s.await("child")
			s.await("grandchild")
			end(s, holder, line)
			s.want(s.start(s.lock, alone), 0, "alone")
			s.want(holder, status, "")
		}
	}
	together(t, map[string]func(*scene){
		"lapse":        endedBy(75, func(_ *scene, _ *job, line *cable.Cable) { line.Cut() }),
		"killed":       endedBy(-1, func(_ *scene, j *job, _ *cable.Cable) { must(0, j.Process.Kill()) }),
		"terminated":   endedBy(143, func(_ *scene, j *job, _ *cable.Cable) { must(0, j.Process.Signal(syscall.SIGTERM)) }),
		"guard killed": endedBy(75, func(s *scene, _ *job, _ *cable.Cable) { must(0, syscall.Kill(s.number("guard"), syscall.SIGKILL)) }),
	})
}

func TestALockOutlivesItsProgramsFile(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.want(s.start(s.lock, `cp "$(command -v setmeet)" setmeet`), 0, "")
	holder := s.start(s.lock, `echo >inside; cat`)
	s.await("inside")
	waiter := exec.Command(filepath.Join(s.dir, "setmeet"), "lock", s.lock, "--", "true")
	must(0, waiter.Start())
	s.awaitMembers(2)
	must(0, os.Remove(waiter.Path))
	must(0, holder.release())
	if err := waiter.Wait(); err != nil {
		t.Error(err)
	}
}
