package report

import (
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// addCell adds a cell, and its workload if that is new.
func addCell(r *runfile.Run, workload, method, link string, bytes int64, latencies ...float64) *runfile.Cell {
	if _, known := r.Workload(workload); !known {
		r.Workloads = append(r.Workloads, runfile.Workload{Name: workload, Mine: 10, Theirs: 10, Common: len(r.Workloads)})
	}
	c := runfile.Cell{CellID: runfile.CellID{Workload: workload, Method: method, Link: link, Peer: runfile.Native}}
	for _, ms := range latencies {
		c.Samples = append(c.Samples, runfile.Sample{BytesSent: bytes, LatencyMs: ms, DialLatencyMs: ms + 1})
	}
	r.Cells = append(r.Cells, c)
	return &r.Cells[len(r.Cells)-1]
}

func checkMarkdown(t *testing.T, r *runfile.Run, wanted ...string) {
	t.Helper()
	var text strings.Builder
	if err := Document(r).Markdown(&text); err != nil {
		t.Fatal(err)
	}
	for _, want := range wanted {
		if !strings.Contains(text.String(), want) {
			t.Errorf("no %q in\n%s", want, &text)
		}
	}
}

func TestANoisyTieIsATie(t *testing.T) {
	for name, c := range map[string]struct {
		ours, theirs []float64
		want         string
	}{
		"apart":               {[]float64{10, 11, 12}, []float64{21, 22, 23}, "2.0× faster"},
		"the other way":       {[]float64{21, 22, 23}, []float64{10, 11, 12}, "2.0× slower"},
		"steady but close":    {[]float64{100, 100, 100}, []float64{104, 104, 104}, "a tie"},
		"noisy":               {[]float64{10, 11, 30}, []float64{21, 22, 23}, "a tie"},
		"one outlier in many": {[]float64{10, 10, 11, 11, 11, 12, 90}, []float64{21, 21, 22, 22, 22, 23, 23}, "2.0× faster"},
		"one trial, close":    {[]float64{10}, []float64{13}, "a tie"},
		"one trial, far":      {[]float64{10}, []float64{30}, "3.0× faster"},
	} {
		ours := addCell(new(runfile.Run), "w", "auto", "wan", 1, c.ours...)
		theirs := addCell(new(runfile.Run), "w", "naive", "wan", 1, c.theirs...)
		if got, _ := latency.describeAdvantage(latency.advantage(ours, theirs)); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestTheOpeningAdvisesForEachLink(t *testing.T) {
	r := &runfile.Run{Links: []runfile.Link{runfile.Loopback, {Name: "20ms,1.5Mbit", RoundTripMs: 20, BitsPerSecond: 1.5e6}}, External: []string{"mine"}}
	for _, link := range r.Links {
		addCell(r, "w", "mine", link.Name, 4000, 40, 40, 40)
		addCell(r, "w", "naive", link.Name, 100_000, 100, 100, 100)
		addCell(r, "w", "auto-bytes", link.Name, 1000, 20, 20, 20)
	}
	addCell(r, "w", "auto", "loopback", 8000, 10, 10, 10)
	addCell(r, "w", "auto", "20ms,1.5Mbit", 2000, 80, 80, 80)
	checkMarkdown(t, r,
		"| setmeet | auto (plans for the least time) | █ 8.00 kB | █ 10.0 ms |\n| Baselines | mine (an external program) |",
		"| loopback (within one machine) | `--bandwidth 10Gbit` | 2.0× more (1 loss) | 4.0× faster (1 win) | 13× less, 10× faster |",
		"(1.5 Mbit/s, 20 ms round trip) | `--optimize bytes` | 4.0× less (1 win) | 2.0× faster (1 win) | 100× less, 5.0× faster |",
		"| mine | baseline | an external program |",
		"| w | 2.0× slower | 20.0 ms | 80.0 ms | 40.0 ms | 100 ms | 81.0 ms |")
	if got := gridOf(r).forTimeFlags("20ms,1.5Mbit"); got != "--bandwidth 1.5Mbit" {
		t.Error(got)
	}
	r.LinkModel = runfile.TCPModel
	checkMarkdown(t, r, "| loopback (within one machine) | no flags |")
}

func TestThePictureIsOfTheMiddleWorkload(t *testing.T) {
	r := new(runfile.Run)
	for i, name := range []string{"best", "worst", "middle"} {
		addCell(r, name, "auto", "wan", []int64{1, 900, 30}[i], 1)
		addCell(r, name, "naive", "wan", 1000, 1)
	}
	checkMarkdown(t, r, "10 keys each, 2 shared", "named middle", "It ties on 3. The naive exchange ties with it.", "| 33× less (3 wins) | a tie (3 ties) |")
}

func TestARangeSaysWhatItLeavesOut(t *testing.T) {
	r := new(runfile.Run)
	addCell(r, "small", "naive", "mobile", 1000, 50)
	addCell(r, "large", "naive", "lan", 9000, 50)
	addCell(r, "large", "bloom", "lan", 9000, 50)
	for _, workload := range []string{"small", "large"} {
		addCell(r, workload, "auto", "mobile", 10, 10)
		addCell(r, workload, "hashes", "mobile", 100, 20)
	}
	checkMarkdown(t, r,
		"takes 5.00 times as much; that leaves out large, where it was not run and would be slowest. Not run on this link: bloom.",
		"5.0× faster (the time leaves out 1 workload on which that was not run)")
}

func TestALocksReportTellsWhoseEachLockIs(t *testing.T) {
	checkMarkdown(t, lockRun(), "| setmeet | direct (with links between the peers) | ██████████ 400 |", "| central | baseline |")
}

// A run may lack any cell, and one that was made up may hold any figure.
func TestEveryRunCanBeWritten(t *testing.T) {
	t.Parallel()
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		figure := func() float64 { return []float64{0, -1, 1e-300, 1, 7, 1e6, math.MaxFloat64}[random.IntN(7)] }
		r := &runfile.Run{Links: []runfile.Link{{Name: "wan", RoundTripMs: figure(), BitsPerSecond: figure()}}}
		for i := range 3 * 4 * 2 {
			if random.IntN(3) == 0 {
				method := []string{"auto", "auto-bytes", "naive", "other"}[i%4]
				times := []float64{figure(), figure(), figure()}[random.IntN(3):]
				addCell(r, "abc"[i/8:][:1], method, []string{"wan", "real"}[i/4%2], int64(min(figure(), 1e18)), times...)
			}
		}
		for i := range r.Workloads {
			r.Workloads[i].Sweep = []string{"", "", "overlap", "size", "key"}[random.IntN(5)]
			r.Workloads[i].KeyBytes = figure()
			r.Workloads[i].Mine = []int{10, math.MaxInt}[random.IntN(2)]
		}
		history := NewHistory([]Entry{{Run: r}, {Run: r}}, Filter{}).Document()
		for _, write := range []func(io.Writer) error{Document(r).HTML, Document(r).Markdown, Document(r).Text, history.HTML} {
			if err := write(io.Discard); err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
		}
	}
}
