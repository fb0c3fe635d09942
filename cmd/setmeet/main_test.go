package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/setmeet/setmeet/internal/testkit/serveproc"
)

func TestMain(m *testing.M) { serveproc.Main(m, main) }

func TestScripts(t *testing.T) {
	website := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><title>Sign in</title>")
	}))
	t.Cleanup(website.Close)
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("RSH", serveproc.LoopbackShell)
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
	cmd := serveproc.Command(args...)
	cmd.Dir = ts.MkAbs(".")
	cmd.Env = append(cmd.Environ(), "HOME="+cmd.Dir, "XDG_DATA_HOME=", "SETMEET_TOKEN="+ts.Getenv("SETMEET_TOKEN"))
	url, ended, err := serveproc.Start(cmd)
	ts.Check(err)
	ts.Defer(func() {
		_ = cmd.Process.Kill()
		ended()
	})
	ts.Setenv("URL", url)
}
