package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// An interactive shell runs on a terminal of its own, and is typed at.
func TestALockedCommandHasTheTerminal(t *testing.T) {
	t.Parallel()
	script, s := need(t, "install util-linux", "script"), newScene(t)
	shell := exec.Command(script, "-qfc", "bash --norc -i", "screen")
	shell.Dir, shell.Env = s.dir, append(os.Environ(), "LOCK="+s.lock, "HISTFILE="+filepath.Join(s.dir, "history"))
	keyboard := must(shell.StdinPipe())
	must(0, shell.Start())
	defer shell.Wait()         //nolint:errcheck // it is killed
	defer shell.Process.Kill() //nolint:errcheck // it runs until then
	press := func(keys string) { must(keyboard.Write([]byte(keys))) }
	want := func(file, text string) {
		t.Helper()
		if got := s.await(file); got != text {
			t.Fatalf("%s has %q, want %q; the screen is\n%s", file, got, text, s.read("screen"))
		}
	}

	press(`setmeet lock $LOCK -- sh -c 'read a; echo $a >first; read a; echo $a >second; exec sleep 100'` + "\n")
	s.awaitMembers(1)
	press("one\n")
	want("first", "one")
	press("\x1a") // Ctrl-Z
	eventually(t, "the job stop", func() bool { return strings.Contains(s.read("screen"), "Stopped") })
	press("echo >resuming; fg; echo $? >status\n")
	s.await("resuming")
	press("two\n")
	want("second", "two")
	press("\x03") // Ctrl-C
	want("status", "130")

	// In a pipeline the command gets the terminal when it asks, and a script gets it back.
	press(`sh -c 'echo | setmeet lock $LOCK -- sh -c "echo >asking; head -n 1 /dev/tty >third"; head -n 1 >fourth'` + "\n")
	s.await("asking")
	press("three\nfour\n")
	want("third", "three")
	want("fourth", "four")
}
