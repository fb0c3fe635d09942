package bench_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/bench/internal/runfile"
)

func oneOf[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

// oddRun returns a run that no measurement gives, with its figures at the edges of what is accepted.
func oddRun(random *rand.Rand, kind string) *bench.Run {
	figure := func() float64 { return oneOf(random, 0, 0, 1e-9, 1, 50, 1e15) }
	count := func() int64 { return int64(figure()) }
	run := &bench.Run{Format: runfile.Format, Kind: kind, Started: time.Unix(0, 0).UTC(), Seconds: figure()}
	if kind == bench.Lock {
		for i, method := range bench.MethodNames(kind) {
			cell := runfile.LockCell{Method: method}
			cell.Peers = oneOf(random, 1, 2, i+2, 1e9)
			cell.Load = oneOf(random, runfile.Loads...)
			cell.Samples = []runfile.LockSample{{Seconds: max(1e-9, figure()), Entries: max(1, count()), HandOvers: count(), Messages: count(), MeanWaitMs: figure()}}
			run.Locks = append(run.Locks, cell)
		}
		return run
	}
	for _, name := range []string{"loopback", "wan", "odd"} {
		run.Links = append(run.Links, runfile.Link{Name: name, RoundTripMs: figure(), BitsPerSecond: figure(), MeasuredRoundTripMs: figure()})
	}
	for _, name := range []string{"high", "a", "b"} {
		w := runfile.Workload{Name: name, Sweep: oneOf(random, "", "", "overlap", "size", "key", "odd"), Mine: int(count()), Theirs: int(count()), KeyBytes: figure()}
		w.Common = oneOf(random, 0, min(w.Mine, w.Theirs))
		run.Workloads = append(run.Workloads, w)
		for _, method := range append(bench.MethodNames(kind), "odd") {
			cell := runfile.Cell{CellID: runfile.CellID{Workload: name, Method: method, Link: oneOf(random, run.Links...).Name, Peer: runfile.Native}}
			for range 1 + random.IntN(4) {
				cell.Samples = append(cell.Samples, runfile.Sample{BytesSent: count(), Messages: int(count()), LatencyMs: figure(), DialLatencyMs: figure(), CPUMs: figure()})
			}
			run.Cells = append(run.Cells, cell)
		}
	}
	return run
}

// writeEverything writes a run's report, its comparison with another, and their history, in every format.
func writeEverything(t testing.TB, before, run *bench.Run) {
	t.Helper()
	write := func(report *bench.Report, formats ...bench.Format) {
		t.Helper()
		for _, format := range formats {
			if err := report.Write(io.Discard, format); err != nil {
				t.Fatalf("%s: %v", format, err)
			}
		}
	}
	write(bench.NewReport(run), bench.HTML, bench.Markdown, bench.CSV, bench.Benchfmt)
	write(bench.NewHistory([]bench.HistoryEntry{{Run: before}, {Run: run}}, bench.HistoryFilter{}, bench.LeftOut{}), bench.HTML, bench.JSON)
	thresholds, _ := bench.ParseThresholds()
	if comparison, err := bench.Compare(before, run, thresholds); err == nil {
		write(&comparison.Report, bench.HTML, bench.Markdown, bench.JSON)
	}
}

func TestEveryRunThatIsAcceptedCanBeReported(t *testing.T) {
	t.Parallel()
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			kind := oneOf(random, bench.Intersect, bench.Intersect, bench.Lock)
			before := oddRun(random, kind)
			after := oddRun(random, kind)
			after.Workloads = before.Workloads
			after.Links = before.Links
			run, err := bench.ParseUntrustedRun(after.JSON())
			if err != nil {
				t.Fatal(err)
			}
			writeEverything(t, before, run)
		})
	}
}

// BenchmarkLargestImport reads and reports on runs at the limits, with long names.
func BenchmarkLargestImport(b *testing.B) {
	for name, shape := range map[string]struct{ workloads, methods, links, trials int }{
		"cells":  {workloads: 200, methods: 25, links: 1, trials: 10},
		"links":  {workloads: 5, methods: 31, links: 32, trials: 10},
		"trials": {workloads: 25, methods: 2, links: 1, trials: 1000},
	} {
		run := &bench.Run{Format: runfile.Format, Kind: bench.Intersect, Started: time.Now()}
		for i := range shape.links {
			run.Links = append(run.Links, runfile.Link{Name: fmt.Sprint("link", i), RoundTripMs: 1, BitsPerSecond: 1e6})
		}
		for i := range shape.workloads {
			w := runfile.Workload{Name: fmt.Sprint(strings.Repeat("w", 500), i), Mine: 1000 + i, Theirs: 1000, Common: i}
			run.Workloads = append(run.Workloads, w)
			for j := range shape.methods * shape.links {
				method := "auto"
				if j >= shape.links {
					method = fmt.Sprint("other", j/shape.links)
				}
				cell := runfile.Cell{CellID: runfile.CellID{Workload: w.Name, Method: method, Link: run.Links[j%shape.links].Name, Peer: runfile.Native}}
				for k := range shape.trials {
					cell.Samples = append(cell.Samples, runfile.Sample{BytesSent: int64(1 + j + k), Messages: 3, LatencyMs: float64(1 + j + k*7%13)})
				}
				run.Cells = append(run.Cells, cell)
			}
		}
		file := run.JSON()
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				run, err := bench.ParseUntrustedRun(file)
				if err != nil {
					b.Fatal(err)
				}
				writeEverything(b, run, run)
			}
		})
	}
}
