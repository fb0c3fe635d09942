package e2e

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/zeebo/xxh3"
)

// The columns are declared, so that DuckDB spends no time on guessing them.
const semiJoin = `COPY (
	SELECT line FROM read_csv('a', header = false, columns = {'line': 'VARCHAR'}) AS mine
	SEMI JOIN read_csv('b', header = false, columns = {'line': 'VARCHAR'}) AS theirs USING (line)
) TO 'out' (HEADER false)`

// BenchmarkLocalFiles has the command, DuckDB, and sort and comm take turns at writing the
// lines that two files share. The files are streamed, because a child's peak memory starts
// from its parent's.
func BenchmarkLocalFiles(b *testing.B) {
	const n = 10_000_000
	need(b, "install DuckDB", "duckdb")
	dir := b.TempDir()
	writeDigests(b, filepath.Join(dir, "a"), 0, n)
	writeDigests(b, filepath.Join(dir, "b"), n/2, n)
	writeDigests(b, filepath.Join(dir, "common"), n/2, n/2)
	want := sumOfLines(b, filepath.Join(dir, "common"))

	rivals := []struct {
		name, script string
		wall, cpu    time.Duration
		peakKB       int64
	}{
		{name: "setmeet", script: `setmeet intersect a b >out`},
		{name: "duckdb", script: `duckdb -init /dev/null -c "$QUERY"`},
		{name: "sort+comm", script: `sort a >c; sort b >d; comm -12 c d >out; rm c d`},
	}
	for b.Loop() {
		for i := range rivals {
			rival := &rivals[i]
			cmd := exec.CommandContext(b.Context(), "sh", "-ec", rival.script)
			cmd.Dir = dir
			cmd.Env = append(os.Environ(), "LC_ALL=C", "QUERY="+semiJoin)
			// Each starts with the inputs in the page cache, and with nothing left for the disk to write.
			syscall.Sync()
			sumOfLines(b, filepath.Join(dir, "a"))
			sumOfLines(b, filepath.Join(dir, "b"))
			start := time.Now()
			complaints, err := cmd.CombinedOutput()
			rival.wall += time.Since(start)
			if err != nil {
				b.Fatalf("%s: %v: %s", rival.name, err, complaints)
			}
			rival.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			rival.peakKB = max(rival.peakKB, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)

			out := filepath.Join(dir, "out")
			if sumOfLines(b, out) != want {
				b.Fatalf("%s did not write the common lines", rival.name)
			}
			if err := os.Remove(out); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for _, rival := range rivals {
		b.ReportMetric(rival.wall.Seconds()/float64(b.N), rival.name+"-s")
		b.ReportMetric(rival.cpu.Seconds()/float64(b.N), rival.name+"-cpu-s")
		b.ReportMetric(float64(rival.peakKB)*1024/1e6, rival.name+"-peak-MB")
	}
}

// writeDigests writes a line of 64 hex digits for each of so many numbers from first on.
// It takes them in strides of a large prime, which spreads any range of them over the file.
func writeDigests(b *testing.B, path string, first, count int64) {
	const stride = 2_654_435_761
	file := must(os.Create(path))
	defer file.Close()
	out := bufio.NewWriter(file)
	for i := range count {
		number := strconv.AppendInt(nil, first+i*stride%count, 10)
		_, _ = fmt.Fprintf(out, "%x\n", sha256.Sum256(number)) // Flush repeats any error
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
}

// sumOfLines is the same for the same lines in any order.
func sumOfLines(b *testing.B, path string) (sum uint64) {
	file := must(os.Open(path))
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		sum += xxh3.Hash(lines.Bytes())
	}
	if err := lines.Err(); err != nil {
		b.Fatal(err)
	}
	return sum
}
