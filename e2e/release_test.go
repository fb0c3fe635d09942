package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/setmeet/setmeet/internal/testkit/serveproc"
)

// releasedCommit is the oldest release that must go on working with this program.
const releasedCommit = "dffe5ad"

// buildingRelease keeps one test from running the program while another is still writing it.
var buildingRelease sync.Mutex

// releasedProgram builds that release from the history, once for each machine.
func releasedProgram(t testing.TB) string {
	need(t, "install git", "git")
	if exec.Command("git", "cat-file", "-e", releasedCommit).Run() != nil {
		t.Skip("this checkout does not have the project's history")
	}
	buildingRelease.Lock()
	defer buildingRelease.Unlock()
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

// The release sends sketches where this program sends coded tables, and only on sets that nearly agree.
func TestTheReleaseMeetsSetsThatNearlyAgree(t *testing.T) {
	t.Parallel()
	released := releasedProgram(t)
	const n, lead = 30_000, 40
	mine := writeFile(t, numbers(0, n))
	// The other set has strangers on both sides, lacks a few, or has a few more.
	for _, span := range [][2]int{{lead, n + lead}, {lead, n}, {0, n + lead}} {
		theirs := writeFile(t, numbers(span[0], span[1]))
		want := numbers(span[0], n)
		for _, programs := range [][2]string{{released, "setmeet"}, {"setmeet", released}} {
			for _, goal := range []string{"bytes", "time"} {
				client := exec.Command(programs[0], "intersect", "--optimize", goal, "-e", serveproc.LoopbackShell, "--remote-command", programs[1], mine, "host:"+theirs)
				if got, err := client.CombinedOutput(); err != nil || string(got) != want {
					t.Errorf("%v, for %s, with the numbers %v: %v: %.200s", programs, goal, span, err, got)
				}
			}
		}
	}
}
