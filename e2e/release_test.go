package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/setmeet/setmeet/internal/testkit/serveproc"
)

// releasedCommit is the oldest release that must go on working with this program.
const releasedCommit = "dffe5ad"

// releasedProgram builds that release from the history, once for each machine.
func releasedProgram(t *testing.T) string {
	need(t, "install git", "git")
	if exec.Command("git", "cat-file", "-e", releasedCommit).Run() != nil {
		t.Skip("this checkout does not have the project's history")
	}
	program := filepath.Join(must(os.UserCacheDir()), "setmeet", "setmeet-"+releasedCommit)
	if _, err := os.Stat(program); err == nil {
		return program
	}
	build := exec.Command("sh", "-ec", `git -C .. archive "$0" | tar -x -C "$1"; go build -C "$1" -o "$2" ./cmd/setmeet`, releasedCommit, t.TempDir(), program)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return program
}

func TestTheReleaseWorksAsEitherSide(t *testing.T) {
	t.Parallel()
	released := releasedProgram(t)
	data := t.TempDir()
	// The release stores two sets, which this program then serves.
	old := startCommand(t, exec.Command(released, "serve", "--listen", "127.0.0.1:0", "--data", data))
	old.call("PUT /v1/sets/padded", "pear\n plum\n").want(t, 201, `"key_rules":"text/1"`)
	old.call("PUT /v1/sets/pairs?key=b,a", "a,b\n1,2\n3,\n").want(t, 201, `"count":1`)
	old.kill()
	current := startServer(t, "--data", data)
	old = startCommand(t, exec.Command(released, "serve", "--listen", "127.0.0.1:0", "--data", t.TempDir()))

	testscript.Run(t, testscript.Params{
		Files:               []string{filepath.Join("testdata", "release.txtar")},
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("RSH", serveproc.LoopbackShell)
			env.Setenv("RELEASED", released)
			env.Setenv("OLD", old.url+"/v1/sets")
			env.Setenv("NEW", current.url+"/v1/sets")
			return nil
		},
	})
}
