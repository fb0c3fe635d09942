package e2e

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkTable joins a table of 1 GB with a list of half its keys. Memory is the
// process's peak, with both sides in it.
func BenchmarkTable(b *testing.B) {
	const rows = 5_000_000
	table := must(os.Create(filepath.Join(b.TempDir(), "table")))
	w, note := bufio.NewWriter(table), strings.Repeat("note, ", 31)
	must(fmt.Fprintln(w, "id,note,key"))
	for i := range rows {
		must(fmt.Fprintf(w, "%d,\"%s\",%d\n", i, note, i))
	}
	must(0, w.Flush())
	size, list := must(table.Stat()).Size(), writeFile(b, numbers(0, rows/2))
	table.Close()
	for b.Loop() {
		// By way of a shell, or the peak would be this process's own at the fork.
		cmd := exec.Command("sh", "-c", `setmeet intersect -k key --their-lines "$0" "$1" | wc -l`, table.Name(), list)
		if got := strings.TrimSpace(string(must(cmd.Output()))); got != fmt.Sprint(rows/2+1) {
			b.Fatalf("got %s lines", got)
		}
		peak := 1024 * float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		b.ReportMetric(peak/1e6, "peak-MB")
		b.ReportMetric(peak/float64(size), "peak/table")
		b.ReportMetric(peak/(rows+rows/2), "B/key")
	}
}

// BenchmarkDirectory hashes cached files in turns with sha256sum on every core.
func BenchmarkDirectory(b *testing.B) {
	for _, shape := range [][2]int{{256, 4 << 20}, {50_000, 4 << 10}} {
		b.Run(fmt.Sprintf("%d×%dKiB", shape[0], shape[1]>>10), func(b *testing.B) {
			dir, content, random := b.TempDir(), make([]byte, shape[1]), rand.NewChaCha8([32]byte{})
			for i := range shape[0] {
				must(random.Read(content))
				must(0, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), content, 0o600))
			}
			timed := func(script string) time.Duration {
				start := time.Now()
				out := must(exec.Command("sh", "-c", script+" | wc -l", dir, b.TempDir(), fmt.Sprint(shape[0]/16)).Output())
				if strings.TrimSpace(string(out)) != fmt.Sprint(shape[0]) {
					b.Fatalf("%s gave %s lines", script, out)
				}
				return time.Since(start)
			}
			var ours, theirs time.Duration
			for b.Loop() {
				ours += timed(`setmeet intersect -v "$0" "$1"`)
				theirs += timed(`find "$0" -type f -print0 | xargs -0 -P "$(nproc)" -n "$2" sha256sum`)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours.Seconds()/float64(b.N), "setmeet-s")
			b.ReportMetric(float64(theirs)/float64(ours), "times-faster")
		})
	}
}
