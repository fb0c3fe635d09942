package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// BenchmarkFormats prints the rows of one table, saved in each format, that a list
// has the keys of. The time is that of the processor, on all cores.
func BenchmarkFormats(b *testing.B) {
	const rows = 100_000
	f := folder{b, b.TempDir()}
	f.duckdb(fmt.Sprintf(`CREATE TABLE t AS SELECT i AS id, 'user' || i || '@example.com' AS email, DATE '2020-01-01' + (i %% 999)::INT AS day,
			i / 8 AS amount, md5(i::TEXT) AS note FROM range(%d) AS r(i);
		COPY t TO 't.csv'; COPY t TO 't.jsonl' (FORMAT json); COPY t TO 't.parquet';
		COPY (SELECT id FROM t WHERE id %% 2 = 0) TO 'even' (HEADER false);`, rows))
	f.office("xlsx", "t.csv")
	for _, name := range []string{"t.csv", "t.jsonl", "t.parquet", "t.xlsx"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				// By way of a shell, or the peak would be this process's own at the fork.
				cmd := exec.Command("sh", "-c", `setmeet intersect -k id --their-lines "$0" "$1" | grep -c @`, f.path(name), f.path("even"))
				got := strings.TrimSpace(string(must(cmd.Output())))
				if got != fmt.Sprint(rows/2) {
					b.Fatalf("got %s rows", got)
				}
				b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "peak-MB")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
