package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/internal/testkit/serveproc"
	"github.com/setmeet/setmeet/internal/workload"
)

func TestWordListsOverEveryTransport(t *testing.T) {
	t.Parallel()
	us := workload.WordList("american-english")
	uk := workload.WordList("british-english")
	grep := exec.Command("grep", "-Fxf", uk, us)
	grep.Env = append(grep.Environ(), "LC_ALL=C")
	want, err := grep.Output()
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("needs Debian's wamerican and wbritish")
	}
	url := startServer(t, "uk="+uk).url + "/v1/sets/uk"
	for _, theirs := range []string{uk, "host:" + uk, url} {
		if got := run(t, "intersect", "-e", serveproc.LoopbackShell, "--method", "paper", us, theirs); got != string(want) {
			t.Errorf("%s: the paper's method gave %d bytes, want %d", theirs, len(got), len(want))
		}
		statsFile := filepath.Join(t.TempDir(), "stats.json")
		got := run(t, "intersect", "-e", serveproc.LoopbackShell, "--optimize", "bytes", "--stats-json", statsFile, us, theirs)
		var stats struct{ Common, Bits int }
		if err := json.Unmarshal(must(os.ReadFile(statsFile)), &stats); err != nil {
			t.Fatal(err)
		}
		if got != string(want) || stats.Common != strings.Count(got, "\n") || stats.Bits > 8*20_000 {
			t.Errorf("%s: %d bytes of output, want %d; %+v", theirs, len(got), len(want), stats)
		}
	}
}
