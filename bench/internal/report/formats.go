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

// A Format is a way to write a run as a file.
type Format struct {
	Name  string // It is also the file's extension.
	Write func(io.Writer, *runfile.Run) error
}

// Formats lists every format, the default first.
var Formats = []Format{
	{"html", func(w io.Writer, r *runfile.Run) error { return Document(r).HTML(w) }},
	{"md", func(w io.Writer, r *runfile.Run) error { return Document(r).Markdown(w) }},
	{"csv", writeCSV},
	{"benchfmt", writeBenchfmt},
	{"json", writeJSON},
}

func writeJSON(w io.Writer, r *runfile.Run) error {
	_, err := w.Write(r.JSON())
	return err
}

// csvText keeps a spreadsheet from reading text as a formula.
func csvText(text string) string {
	text = wire.Printable(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

// writeCSV writes a row of medians for each cell.
func writeCSV(w io.Writer, r *runfile.Run) error {
	if r.Kind == runfile.Lock {
		return writeLockCSV(w, r)
	}
	rows := [][]string{{
		"workload", "method", "link", "peer",
		"mine", "theirs", "common", "trials",
		"bytes", "bits", "bits_sent", "bits_received", "wire_bits", "limit_bits",
		"messages", "rounds",
		"latency_ms", "latency_low_ms", "latency_high_ms", "latency_spread_ms", "latency_p95_ms",
		"cpu_ms", "memory_bytes", "dial_latency_ms",
		"warning", "label",
	}}
	for i := range r.Cells {
		c := &r.Cells[i]
		workload, _ := r.Workload(c.Workload)
		times := latency.values(c)
		median := stats.Median(times)
		limitBits := float64(int64(8 * workload.Limit()))
		figures := []float64{
			float64(workload.Mine), float64(workload.Theirs), float64(workload.Common), float64(len(times)),
			bytesUsed.median(c), 8 * bytesUsed.median(c), 8 * sent.median(c), 8 * received.median(c), 8 * wireBytes.median(c), limitBits,
			messages.median(c), rounds.median(c),
			median.Value, median.Low, median.High, stats.Spread(times), stats.Percentile(times, 95),
			cpu.median(c), memory.median(c), dialLatency.median(c),
		}
		row := []string{csvText(c.Workload), csvText(c.Method), csvText(c.Link), csvText(c.Peer)}
		for _, figure := range figures {
			row = append(row, decimal(figure, 3))
		}
		row = append(row, latencyWarning(c), csvText(r.Label))
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func writeLockCSV(w io.Writer, r *runfile.Run) error {
	head := []string{"workload", "method", "peers", "load", "trials"}
	for _, m := range lockMetrics {
		head = append(head, m.csvName)
	}
	head = append(head, "label")
	rows := [][]string{head}
	for _, c := range r.Locks {
		row := []string{csvText(c.String()), csvText(c.Method), strconv.Itoa(c.Peers), csvText(c.Load), strconv.Itoa(len(c.Samples))}
		for _, m := range lockMetrics {
			row = append(row, decimal(m.median(&c), 6))
		}
		row = append(row, csvText(r.Label))
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// benchWord replaces the characters that would end a part of a benchmark's name.
func benchWord(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '/' || r == ' ' || !unicode.IsPrint(r) {
			return '_'
		}
		return r
	}, text)
}

// writeBenchfmt writes Go's benchmark format. It has a line for each sample, as benchstat wants.
func writeBenchfmt(w io.Writer, r *runfile.Run) error {
	var out strings.Builder
	fmt.Fprintf(&out, "goos: %s\n", wire.Printable(r.Machine.OS))
	fmt.Fprintf(&out, "goarch: %s\n", wire.Printable(r.Machine.Arch))
	fmt.Fprintf(&out, "cpu: %s\n", wire.Printable(r.Machine.CPU))
	for _, c := range r.Cells {
		name := fmt.Sprintf("BenchmarkIntersect/workload=%s/method=%s/link=%s/peer=%s", benchWord(c.Workload), benchWord(c.Method), benchWord(c.Link), benchWord(c.Peer))
		for _, s := range c.Samples {
			fmt.Fprintf(&out, "%s 1 %.0f ns/op %.0f bytes/op %.0f wire-bytes/op %d messages/op %.0f cpu-ns/op %d B/op",
				name, 1e6*s.LatencyMs, bytesUsed.of(s), wireBytes.of(s), s.Messages, 1e6*s.CPUMs, s.MemoryBytes)
			if s.DialLatencyMs > 0 {
				fmt.Fprintf(&out, " %.0f dial-ns/op", 1e6*s.DialLatencyMs)
			}
			out.WriteByte('\n')
		}
	}
	for _, c := range r.Locks {
		name := fmt.Sprintf("BenchmarkLock/workload=%s/method=%s", benchWord(c.String()), benchWord(c.Method))
		for _, s := range c.Samples {
			fmt.Fprintf(&out, "%s %d %.0f ns/op %.0f hand-overs/s %.3f messages/op %.1f bits/op\n",
				name, s.Entries, 1e6*s.MeanWaitMs, handOvers.of(s), lockMessages.of(s), lockBits.of(s))
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
