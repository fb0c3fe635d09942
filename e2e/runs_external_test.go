//go:build unix

package e2e

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/setmeet/setmeet/bench"
)

// measureIn runs a script that writes run.json, and returns that run.
func measureIn(t *testing.T, dir, script string) *bench.Run {
	t.Helper()
	cmd := exec.Command("sh", "-ec", "rm -f run.json; "+script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return must(bench.ParseRun(must(os.ReadFile(filepath.Join(dir, "run.json")))))
}

func TestDocumentedExternalMethod(t *testing.T) {
	t.Parallel()
	need(t, "install Python 3", "python3")
	page := must(os.ReadFile("../docs/external.md"))
	block := func(language string) []byte {
		return regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(page)[1]
	}
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "digests.py"), block("python"), 0o600))
	first := measureIn(t, dir, string(block("sh")))
	for _, run := range []*bench.Run{first, measureIn(t, dir, first.Command)} {
		if len(run.Cells) != 2 || run.Cells[1].Method != "digests" || run.Cells[1].Link != "20ms,100Mbit" {
			t.Fatalf("got the cells %+v", run.Cells)
		}
		if s := run.Cells[1].Samples[2]; s.BytesSent != 5+8*2000 || s.BytesReceived != 2000 {
			t.Errorf("got %+v", s)
		}
	}
}

func TestTheCommandOfARunOnStoredSetsRepeatsIt(t *testing.T) {
	t.Parallel()
	url := startServer(t).url
	dir := t.TempDir()
	first := measureIn(t, dir, "seq 100 >a; setmeet sets put "+url+"/v1/sets/a a; setmeet bench submit "+url+
		" --sets a,sample-1k --method auto-bytes --link loopback,1ms,1Gbit --trials 1 -o run.json")
	again := measureIn(t, dir, regexp.MustCompile(`\bSERVER\b`).ReplaceAllLiteralString(first.Command, url))
	if len(again.Cells) != 2 || again.Cells[1].CellID != first.Cells[1].CellID || again.Cells[1].Samples[0].BytesSent != first.Cells[1].Samples[0].BytesSent {
		t.Errorf("%s gave %+v after %+v", first.Command, again.Cells, first.Cells)
	}
}

func TestAKilledRunLeavesNoProgramAndNoKeys(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(0, syscall.Mkfifo(filepath.Join(dir, "held"), 0o600))
	const program = `stuck=test $SETMEET_SIDE = server || exec >held; echo "$SETMEET_KEYS"; sleep 3600`
	cmd := exec.Command("setmeet", "bench", "run", "--external", program, "--method", "stuck", "--workload", "9,9,9", "-o", "run.json")
	cmd.Dir = dir
	must(0, cmd.Start())
	held := must(os.Open(filepath.Join(dir, "held")))
	defer held.Close()
	said := bufio.NewReader(held)
	keys := strings.TrimSpace(must(said.ReadString('\n')))
	must(os.Stat(keys))
	must(0, cmd.Process.Kill())
	_ = cmd.Wait() // It was killed.
	// The pipe's data ends only when the program and its child are gone.
	must(io.ReadAll(said))
	if _, err := os.Stat(keys); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s is still there: %v", keys, err)
	}
}
