package results

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/internal/bench/runfile"
)

// runOf has one cell of auto with these latencies, and one of naive that takes 50 ms.
func runOf(bytes int64, messages int, latencies ...float64) *runfile.Run {
	r := &runfile.Run{Format: 1, Kind: "intersect", Workloads: []runfile.Workload{{Name: "w", Mine: 10, Theirs: 10, Common: 5}}, Cells: []runfile.Cell{
		{Key: runfile.Key{Workload: "w", Method: "auto", Link: "wan", Peer: "native"}},
		{Key: runfile.Key{Workload: "w", Method: "naive", Link: "wan", Peer: "native"}, Samples: []runfile.Sample{{BytesSent: 9000, LatencyMs: 50}}},
	}}
	for _, ms := range latencies {
		r.Cells[0].Samples = append(r.Cells[0].Samples, runfile.Sample{BytesSent: bytes, Messages: messages, LatencyMs: ms})
	}
	return r
}

func TestCompare(t *testing.T) {
	before := runOf(1000, 4, 100, 102, 104, 106, 108)
	for i, c := range []struct {
		after      *runfile.Run
		thresholds []string
		want       int
	}{
		{runOf(1010, 4, 900), nil, 0},
		{runOf(1011, 4, 100), nil, 1},
		{runOf(900, 5, 100), nil, 1},
		{runOf(1011, 5, 100), []string{"bytes=2%", "messages=25"}, 0},
		{runOf(1000, 4, 130, 131, 132), []string{"latency=10"}, 1},
		{runOf(1000, 4, 110, 111, 112), []string{"latency=10"}, 0},
		{runOf(1000, 4, 90, 95, 130, 140, 150), []string{"latency=10"}, 0},
		{runOf(1000, 4, 900), []string{"latency=10"}, 0},
	} {
		thresholds, _ := ParseThresholds(c.thresholds...)
		if _, got, err := Compare(before, c.after, thresholds); got != c.want || err != nil {
			t.Errorf("case %d: %d regressions, want %d; %v", i, got, c.want, err)
		}
	}
	for want, change := range map[string]func(*runfile.Run){
		"seeds":              func(r *runfile.Run) { r.Seed++ },
		"workloads":          func(r *runfile.Run) { r.Workloads[0].Common++ },
		"different machines": func(r *runfile.Run) { r.Machine.Cores++ },
		"no cell":            func(r *runfile.Run) { r.Cells[0].Link, r.Cells[1].Link = "lan", "lan" },
	} {
		after := runOf(1000, 4, 100)
		change(after)
		if _, _, err := Compare(before, after, Thresholds{"latency": 1}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFindingsOwnUpToLosses(t *testing.T) {
	got := strings.Join(Document(runOf(1000, 4, 20, 100, 300)).Findings, "\n")
	for _, want := range []string{"by 9.00 times", "A baseline beats auto on w (naive, by 2.00 times)", "2 of the 2 cells is too noisy"} {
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

func TestASiteKeepsItsHistory(t *testing.T) {
	dir := t.TempDir()
	for _, label := range []string{"first", "second", "second"} {
		r := runOf(1000, 4, 100)
		if r.Label = label; Site(dir, r) != nil {
			t.Fatal(Site(dir, r))
		}
	}
	index, _ := os.ReadFile(filepath.Join(dir, "index.html"))
	pages, _ := filepath.Glob(filepath.Join(dir, "runs", "*.html"))
	if len(pages) != 2 || !strings.Contains(string(index), ">first") || !strings.Contains(string(index), `href="runs/`+filepath.Base(pages[1])) {
		t.Errorf("got %v and\n%s", pages, index)
	}
}
