package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts this binary on PATH as setmeet, so tests run the real command.
func TestMain(m *testing.M) {
	// Under -race, every process would otherwise sleep for a second as it exits.
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "SETMEET_") && filepath.Base(os.Args[0]) != "setmeet" {
			os.Unsetenv(name)
		}
	}
	testscript.Main(m, map[string]func(){"setmeet": main})
}

// loopbackShell does with its arguments what sshd does, on this machine.
const loopbackShell = `sh -c 'shift; exec sh -c "$*"' rsh`

func TestScripts(t *testing.T) {
	website := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><title>Sign in</title>")
	}))
	t.Cleanup(website.Close)
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("RSH", loopbackShell)
			env.Setenv("WEBSITE", website.URL)
			env.Setenv("GORACE", os.Getenv("GORACE"))
			env.Setenv("HOME", env.WorkDir)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "serve": serve},
	})
}

// status N COMMAND… runs a command that must exit with N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := err.(*exec.ExitError); ok { //nolint:errorlint // Exec does not wrap
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// serve ARG… starts a server for the rest of the script, at $URL.
func serve(ts *testscript.TestScript, _ bool, args []string) {
	cmd := serveCommand(args...)
	cmd.Dir = ts.MkAbs(".")
	cmd.Env = append(cmd.Environ(), "HOME="+cmd.Dir, "XDG_DATA_HOME=", "SETMEET_TOKEN="+ts.Getenv("SETMEET_TOKEN"))
	s, err := start(cmd)
	ts.Check(err)
	ts.Defer(s.kill)
	ts.Setenv("URL", s.url)
}

// A server is a `setmeet serve` process.
type server struct {
	url   string
	cmd   *exec.Cmd
	ended func() string // waits for that, and returns the log

	replicas []*server // if there are any, requests go to each in turn
	turn     atomic.Int64
}

func serveCommand(args ...string) *exec.Cmd {
	return exec.Command("setmeet", append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
}

func start(cmd *exec.Cmd) (*server, error) {
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	var log strings.Builder
	for lines := bufio.NewReader(stderr); ; {
		line, err := lines.ReadString('\n')
		if log.WriteString(line); err != nil {
			return nil, fmt.Errorf("the server ended with %w: %s", cmd.Wait(), &log)
		}
		if url, ok := strings.CutPrefix(strings.TrimSpace(line), "listening on "); ok {
			ended := sync.OnceValue(func() string {
				_, _ = io.Copy(&log, lines)
				_ = cmd.Wait()
				return log.String()
			})
			go ended()
			return &server{url: url, cmd: cmd, ended: ended}, nil
		}
	}
}

func (s *server) kill() {
	for _, replica := range s.replicas {
		replica.kill()
	}
	if s.cmd == nil {
		return
	}
	_ = s.cmd.Process.Kill()
	s.ended()
}
