package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/stats"
	"github.com/setmeet/setmeet/internal/wire"
)

// A Format is a way to write a run.
type Format struct {
	Name, ContentType string
	Write             func(io.Writer, *runfile.Run) error
}

// Formats are all of them, the default first.
var Formats = []Format{
	{"html", "text/html; charset=utf-8", func(w io.Writer, r *runfile.Run) error { return Document(r).HTML(w) }},
	{"md", "text/markdown; charset=utf-8", func(w io.Writer, r *runfile.Run) error { return Document(r).Markdown(w) }},
	{"csv", "text/csv; charset=utf-8", writeCSV},
	{"benchfmt", "text/plain; charset=utf-8", writeBenchfmt},
	{"json", "application/json", func(w io.Writer, r *runfile.Run) error { _, err := w.Write(r.JSON()); return err }},
}

// inert keeps a spreadsheet from reading text as a formula.
func inert(text string) string {
	if text = wire.Printable(text); strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

func decimal(figure float64, places int) string {
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(figure, 'f', places, 64), "0"), ".")
}

func writeCSV(w io.Writer, r *runfile.Run) error {
	if r.Kind == runfile.Lock {
		return writeLockCSV(w, r)
	}
	rows := [][]string{strings.Fields(`workload method link peer mine theirs common trials bytes bits bits_sent bits_received wire_bits limit_bits
		messages rounds latency_ms latency_low_ms latency_high_ms latency_spread_ms latency_p95_ms cpu_ms memory_bytes warning label`)}
	for i := range r.Cells {
		c := &r.Cells[i]
		workload, _ := r.Workload(c.Workload)
		row, times := []string{inert(c.Workload), inert(c.Method), inert(c.Link), inert(c.Peer)}, latency.values(c)
		e := stats.Median(times)
		for _, figure := range []float64{
			float64(workload.Mine), float64(workload.Theirs), float64(workload.Common), float64(len(times)),
			bytesUsed.median(c), 8 * bytesUsed.median(c), 8 * sent.median(c), 8 * received.median(c), 8 * wireBytes.median(c), float64(int64(8 * workload.Limit())),
			messages.median(c), rounds.median(c), e.Value, e.Low, e.High, stats.Spread(times), stats.Percentile(times, 95), cpu.median(c), memory.median(c),
		} {
			row = append(row, decimal(figure, 3))
		}
		rows = append(rows, append(row, doubt(c), inert(r.Label)))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// writeBenchfmt has a line for each sample, as benchstat wants.
func writeBenchfmt(w io.Writer, r *runfile.Run) error {
	var out strings.Builder
	for _, pair := range [][2]string{{"goos", r.Machine.OS}, {"goarch", r.Machine.Arch}, {"cpu", r.Machine.CPU}} {
		fmt.Fprintf(&out, "%s: %s\n", pair[0], wire.Printable(pair[1]))
	}
	word := func(text string) string {
		return strings.Map(func(r rune) rune {
			return map[bool]rune{true: '_', false: r}[r == '/' || r == ' ' || !unicode.IsPrint(r)]
		}, text)
	}
	for _, c := range r.Cells {
		for _, s := range c.Samples {
			fmt.Fprintf(&out, "BenchmarkIntersect/workload=%s/method=%s/link=%s/peer=%s 1 %.0f ns/op %.0f bytes/op %.0f wire-bytes/op %d messages/op %.0f cpu-ns/op %d B/op\n",
				word(c.Workload), word(c.Method), word(c.Link), word(c.Peer), 1e6*s.LatencyMs, bytesUsed.of(s), wireBytes.of(s), s.Messages, 1e6*s.CPUMs, s.MemoryBytes)
		}
	}
	for _, c := range r.Locks {
		for _, s := range c.Samples {
			fmt.Fprintf(&out, "BenchmarkLock/workload=%s/method=%s %d %.0f ns/op %.0f hand-overs/s %.3f messages/op %.1f bits/op\n",
				word(c.String()), word(c.Method), s.Entries, 1e6*s.MeanWaitMs, handOvers.of(s), lockMessages.of(s), lockBits.of(s))
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
