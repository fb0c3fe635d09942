package report

import (
	"encoding/csv"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// runOf has one cell of auto with these latencies, and one of naive that takes 50 ms.
func runOf(bytes int64, messages int, latencies ...float64) *runfile.Run {
	r := &runfile.Run{Format: 1, Kind: "intersect", Workloads: []runfile.Workload{{Name: "w", Mine: 10, Theirs: 10, Common: 5}}, Cells: []runfile.Cell{
		{CellID: runfile.CellID{Workload: "w", Method: "auto", Link: "wan", Peer: "native"}},
		{CellID: runfile.CellID{Workload: "w", Method: "naive", Link: "wan", Peer: "native"}, Samples: []runfile.Sample{{BytesSent: 9000, LatencyMs: 50}}},
	}}
	for _, ms := range latencies {
		r.Cells[0].Samples = append(r.Cells[0].Samples, runfile.Sample{BytesSent: bytes, Messages: messages, LatencyMs: ms})
	}
	return r
}

func TestFindingsOwnUpToLosses(t *testing.T) {
	got := strings.Join(Findings(runOf(1000, 4, 70, 100, 300)), "\n")
	for _, want := range []string{"by 9.00 times", "on 0 of 1 workload. It loses on w (to naive, by 2.00 times)", "2 of the 2 times are too noisy"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestLimit(t *testing.T) {
	for w, want := range map[runfile.Workload]float64{{Mine: 1e5, Theirs: 1e5}: 36_067, {Mine: 1000, Theirs: 1e6, Common: 100}: 1704, {Mine: 9, Theirs: 9, Common: 9}: 0} {
		if math.Round(w.Limit()) != want {
			t.Errorf("%+v: got %v, want %v", w, w.Limit(), want)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	const hostile = "=cmd|'<script>',\n[x](y) z"
	r := runOf(1000, 4, 100)
	r.Label, r.Workloads[0].Name, r.Cells[0].Workload, r.Cells[1].Workload = hostile, hostile, hostile, hostile
	for _, f := range Formats {
		var out strings.Builder
		if err := f.Write(&out, Merge(r, r)); err != nil {
			t.Fatal(err)
		}
		rows, _ := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		_, err := runfile.Parse([]byte(out.String()))
		if bad := map[string]bool{
			"html": strings.Contains(out.String(), "<script"), "md": strings.Contains(out.String(), "'<script") || strings.Contains(out.String(), "[x]("),
			"csv":      len(rows) != 5 || slices.ContainsFunc(slices.Concat(rows...), func(cell string) bool { return strings.HasPrefix(cell, "=") }),
			"benchfmt": strings.Count(out.String(), "\n") != 3+4, "json": err != nil,
		}; bad[f.Name] {
			t.Errorf("%s:\n%s", f.Name, &out)
		}
	}
}

func TestFindingsNameTheWorstLosses(t *testing.T) {
	r := new(runfile.Run)
	for i, ms := range []float64{90, 25, 200, 50, 400, 10, 500} {
		one, w := runOf(1000, 4, ms), runfile.Workload{Name: fmt.Sprint("w", i), Sweep: map[bool]string{true: "size"}[i > 4]}
		one.Cells[0].Workload, one.Cells[1].Workload = w.Name, w.Name
		r.Workloads, r.Cells = append(r.Workloads, w), append(r.Cells, one.Cells...)
	}
	const want = "Time on wan: auto is faster than the best baseline on 1 of 5 workloads, by 2.00 times. It ties on 1. " +
		"It loses on 3, worst on w4 (to naive, by 8.00 times) and w2 (to naive, by 4.00 times). The naive exchange takes 0.12 to 2.00 times as much. " +
		"In the sweeps auto loses 1 of 2, worst on w6 (to naive, by 10.0 times)."
	if got := Findings(r)[1]; got != want {
		t.Error(got)
	}
}

func TestRivalsOfAMergedRun(t *testing.T) {
	for want, change := range map[string]func(*runfile.Run){
		"to bloom":         func(r *runfile.Run) { r.Cells = r.Cells[1:] },
		"to naive":         func(*runfile.Run) {},
		"to naive, by 2.0": func(r *runfile.Run) { r.Cells, r.Machine.Cores = r.Cells[1:], 64 },
	} {
		other := runOf(1000, 4, 100)
		other.Cells[1].Method, other.Cells[1].Samples[0].LatencyMs = "bloom", 1
		change(other)
		if got := Findings(Merge(runOf(1000, 4, 100), other))[1]; !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
}

func TestBytesComeFromTheMostTrials(t *testing.T) {
	for name, want := range map[string]string{"auto": "wan", "auto-bytes": "loopback"} {
		r := runOf(1000, 4, 1, 1, 1)
		r.Cells[0].Method, r.Cells[0].Link, r.Cells[1].Method = name, "loopback", name
		if got := gridOf(r).forBytes("w", name).Link; got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAReportSaysWhatWasRun(t *testing.T) {
	r := runOf(1000, 4, 100)
	r.Commit, r.Cells[0].Link, r.Cells[1].Link = strings.Repeat("0123456789", 4)+"+changes", "real", "real"
	for _, d := range []*render.Document{Document(r), NewHistory([]Entry{{Run: r}}, Filter{}).Document()} {
		var out strings.Builder
		if err := d.HTML(&out); err != nil {
			t.Fatal(err)
		}
		if got := html.UnescapeString(out.String()); !strings.Contains(got, "0123456789+changes") || strings.Contains(got, "A shaper") || strings.Contains(got, "by link") {
			t.Error(got)
		}
	}
}
