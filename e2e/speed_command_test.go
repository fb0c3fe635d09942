package e2e

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/setmeet/setmeet/internal/testkit/serveproc"
	"github.com/setmeet/setmeet/internal/workload"
)

func hexLines(t testing.TB, elements [][]byte) string {
	t.Helper()
	var text []byte
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(elements)) {
		text = append(hex.AppendEncode(text, elements[i]), '\n')
	}
	return writeFile(t, string(text))
}

// BenchmarkAgainstSort runs the whole command and its peer, joined by a pipe,
// in turns with sort and comm on the same files.
func BenchmarkAgainstSort(b *testing.B) {
	for _, n := range []int{1e6, 1e7} {
		againstSort(b, n)
	}
}

func againstSort(b *testing.B, n int) {
	for _, common := range []int{0, n / 2, n - n/100, n - 100, n} {
		b.Run(fmt.Sprintf("lines=%d/common=%d", n, common), func(b *testing.B) {
			mine, theirs, _ := workload.Workload{Mine: n, Theirs: n, Common: common}.Elements(1)
			dir := b.TempDir()
			env := append(os.Environ(), "LC_ALL=C", "RSH="+serveproc.LoopbackShell, "A="+hexLines(b, mine), "B="+hexLines(b, theirs))
			timed := func(script string) time.Duration {
				cmd := exec.Command("sh", "-c", script)
				cmd.Dir, cmd.Env = dir, env
				start := time.Now()
				complaints, _ := cmd.CombinedOutput()
				took := time.Since(start)
				if lines := bytes.Count(must(os.ReadFile(filepath.Join(dir, "out"))), []byte("\n")); lines != common || len(complaints) > 0 {
					b.Fatalf("%s printed %d lines: %s", strings.Fields(script)[0], lines, complaints)
				}
				return took
			}
			var ours, sorts time.Duration
			for b.Loop() {
				ours += timed(`setmeet intersect -e "$RSH" --bandwidth 1Gbit "$A" "host:$B" >out`)
				sorts += timed(`sort "$A" >a; sort "$B" >b; comm -12 a b >out`)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours.Seconds()/float64(b.N), "setmeet-s")
			b.ReportMetric(sorts.Seconds()/float64(b.N), "sort+comm-s")
			b.ReportMetric(float64(sorts)/float64(ours), "times-faster")
		})
	}
}
