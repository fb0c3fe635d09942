package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

func TestCompare(t *testing.T) {
	before := runOf(1000, 4, 100, 102, 104, 106, 108)
	before.Cells = before.Cells[:1]
	for i, c := range []struct {
		after      *runfile.Run
		thresholds []string
		want       int
	}{
		{runOf(1010, 4, 900), nil, 0},
		{runOf(1000, 4, 1000, 1020, 1040), nil, 1},
		{runOf(1011, 4, 100), nil, 1},
		{runOf(900, 5, 100), nil, 1},
		{runOf(1011, 5, 100), []string{"bytes=2%", "messages=25"}, 0},
		{runOf(1000, 4, 130, 131, 132), []string{"latency=10"}, 1},
		{runOf(1000, 4, 110, 111, 112), []string{"latency=10"}, 0},
		{runOf(1000, 4, 90, 95, 130, 140, 150), []string{"latency=10"}, 0},
	} {
		thresholds, _ := ParseThresholds(c.thresholds...)
		if got, err := countRegressions(before, c.after, thresholds); got != c.want || err != nil {
			t.Errorf("case %d: %d regressions, want %d; %v", i, got, c.want, err)
		}
	}
	for want, change := range map[string]func(*runfile.Run){
		"seeds":              func(r *runfile.Run) { r.Seed++ },
		"workloads":          func(r *runfile.Run) { r.Workloads[0].Common++ },
		"different machines": func(r *runfile.Run) { r.Machine.Cores++ },
		"--trials 3":         func(*runfile.Run) {},
		"no cell":            func(r *runfile.Run) { r.Cells[0].Link, r.Cells[1].Link = "lan", "lan" },
	} {
		after := runOf(1000, 4, 100)
		change(after)
		if _, err := countRegressions(before, after, Thresholds{"latency": 1}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// copies has auto's cell on so many workloads, and no other.
func copies(r *runfile.Run, n int, link string) *runfile.Run {
	c := r.Cells[0]
	r.Cells, c.Link = nil, link
	for i := range n {
		c.Workload = fmt.Sprint(i)
		r.Cells = append(r.Cells, c)
	}
	return r
}

func TestCompareAllowsForChance(t *testing.T) {
	timed := Thresholds{"latency": 1}
	for cells, want := range map[int]string{1: "1 <nil>", 12: "0 <nil>", 13: "--trials 6"} {
		got, err := countRegressions(copies(runOf(1, 2, 1, 2, 3, 4, 6), cells, "wan"), copies(runOf(1, 2, 5, 7, 8, 9, 10), cells, "wan"), timed)
		if !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%d cells: got %d, %v", cells, got, err)
		}
	}
	for link, want := range map[string]int{"wan": 1, "real": 0} {
		before, after := copies(runOf(1000, 2, 1, 1, 1), 1, link), copies(runOf(1100, 2, 1, 1, 1), 1, link)
		after.Cells[0].Samples[0].BytesSent = 900
		if got, err := countRegressions(before, after, Thresholds{"bytes": 1}); got != want || err != nil {
			t.Errorf("%s: got %d, %v", link, got, err)
		}
	}
	if _, err := countRegressions(runOf(1, 2, 1), runOf(1, 2, 1), Thresholds{"cpu": 1}); err == nil || !strings.Contains(err.Error(), "not measured") {
		t.Errorf("got %v", err)
	}
	few, many := copies(runOf(1, 2, 1), 1, "wan"), copies(runOf(1, 2, 1), 2, "wan")
	if CheckComplete(few, many) != nil || CheckComplete(many, few) == nil {
		t.Error("only a cell that has gone is missing")
	}
}

func countRegressions(before, after *runfile.Run, t Thresholds) (int, error) {
	c, err := Compare(before, after, t)
	if err != nil {
		return 0, err
	}
	return len(c.Regressions), nil
}

// timedRun has only auto's cell, with these latencies.
func timedRun(latencies ...float64) *runfile.Run {
	r := runOf(1000, 4, latencies...)
	r.Cells = r.Cells[:1]
	return r
}

func TestLatencyIsJudgedByDefault(t *testing.T) {
	for name, c := range map[string]struct {
		before, after []float64
		want          string
	}{
		"twice as slow":              {[]float64{100, 101, 103}, []float64{200, 202, 206}, "regression"},
		"within the threshold":       {[]float64{100, 101, 103}, []float64{140, 141, 143}, "pass"},
		"faster":                     {[]float64{100, 101, 103}, []float64{10, 11, 12}, "pass"},
		"twice, on a busy machine":   {[]float64{100, 101, 103}, []float64{150, 200, 290}, "pass"},
		"tenfold, on a busy machine": {[]float64{10, 20, 70}, []float64{100, 200, 700}, "regression"},
		"two trials held up":         {[]float64{1, 1, 1.1}, []float64{1, 30, 40}, "pass"},
		"under a millisecond":        {[]float64{0.2, 0.2, 0.2}, []float64{0.9, 0.9, 0.9}, "pass"},
	} {
		got, err := Compare(timedRun(c.before...), timedRun(c.after...), nil)
		if err != nil || got.Verdict != c.want {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestANoisyLinkExcusesNoOther(t *testing.T) {
	withNoisyLAN := func(r *runfile.Run) *runfile.Run {
		r.Cells = append(r.Cells, copies(timedRun(1, 2, 9), 20, "lan").Cells...)
		return r
	}
	got, err := countRegressions(withNoisyLAN(timedRun(100, 101, 102)), withNoisyLAN(timedRun(200, 201, 202)), nil)
	if got != 1 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestWhatIsNotJudgedIsSaid(t *testing.T) {
	for reason, change := range map[string]func(*runfile.Run){
		"different machines":    func(r *runfile.Run) { r.Machine.Cores++ },
		"different testbeds":    func(r *runfile.Run) { r.Testbed = "other" },
		"different link models": func(r *runfile.Run) { r.LinkModel = runfile.TCPModel },
		"too few trials":        func(r *runfile.Run) { r.Cells[0].Samples = r.Cells[0].Samples[:2] },
	} {
		before := timedRun(10, 11, 12)
		before.Testbed = "ci"
		after := timedRun(100, 110, 120)
		change(after)
		c, err := Compare(before, after, nil)
		if err != nil {
			t.Fatal(err)
		}
		said := slices.ContainsFunc(c.NotJudged, func(o omission) bool { return o.Metric == "latency" && strings.Contains(o.Reason, reason) })
		judged := slices.ContainsFunc(c.Judged, func(j judgement) bool { return j.Metric == "latency" })
		text := strings.Join(c.Document().Findings, "\n")
		if c.Verdict != "pass" || !said || judged || !strings.Contains(text, reason) {
			t.Errorf("%s: got %+v and\n%s", reason, c, text)
		}
		if _, err := Compare(before, after, Thresholds{"latency": 10}); err == nil {
			t.Errorf("%s: a latency that was asked for has gone unjudged", reason)
		}
	}
}

// The quick and the standard suite both have a sweep, with the same names for sets of other sizes.
func TestOnlySharedCellsAreCompared(t *testing.T) {
	withSweep := func(keys int, bytes int64) *runfile.Run {
		r := timedRun(1)
		r.Workloads = append(r.Workloads, runfile.Workload{Name: "0", Sweep: "overlap", Mine: keys, Theirs: keys})
		r.Cells = append(r.Cells, copies(runOf(bytes, 4, 1), 1, "wan").Cells...)
		return r
	}
	before := withSweep(1e4, 100)
	after := withSweep(1e5, 1000)
	c, err := Compare(before, after, nil)
	if err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(c)
	for _, want := range []string{`"verdict":"pass","cells":1,`, `{"metric":"all","cells":1,"reason":"the runs give one name`, `"regressions":[]`} {
		if !strings.Contains(string(text), want) {
			t.Errorf("no %s in %s; %v", want, text, err)
		}
	}
	if CheckComplete(before, after) == nil {
		t.Error("a cell of other sets counts as the same")
	}
}

func TestAVerdictFitsInAPullRequest(t *testing.T) {
	c, err := Compare(copies(runOf(1000, 4, 1), 5000, "wan"), copies(runOf(2000, 4, 1), 5000, "wan"), nil)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := c.Document().Markdown(&text); err != nil {
		t.Fatal(err)
	}
	const commentMax = 65536 // This is GitHub's limit.
	if text.Len() > commentMax || !strings.Contains(text.String(), "the largest 40 of 5000") {
		t.Errorf("got %d bytes: %.2000s", text.Len(), &text)
	}
}

func TestABusyMachineWidensTheNoise(t *testing.T) {
	for measuredMs, want := range map[float64]string{50: "regression", 90: "pass"} {
		before := timedRun(100, 110, 130)
		after := timedRun(220, 240, 260)
		before.Links = []runfile.Link{{Name: "wan", RoundTripMs: 50, BitsPerSecond: 1e6}}
		after.Links = []runfile.Link{{Name: "wan", RoundTripMs: 50, BitsPerSecond: 1e6, MeasuredRoundTripMs: measuredMs, MeasuredBitsPerSecond: 1e6}}
		c, err := Compare(before, after, nil)
		if err != nil {
			t.Fatal(err)
		}
		warned := strings.Contains(strings.Join(c.Document().Findings, ""), "may have been busy")
		if c.Verdict != want || warned != (want == "pass") {
			t.Errorf("at %v ms: got %v", measuredMs, c.Document().Findings)
		}
	}
}

func TestAMissingFigureIsNoGain(t *testing.T) {
	after := runOf(1000, 4, 100)
	for _, c := range after.Cells {
		c.Samples[0].BytesSent = 0
		c.Samples[0].BytesReceived = 0
	}
	got, err := Compare(runOf(1000, 4, 100), after, nil)
	if err != nil {
		t.Fatal(err)
	}
	want := omission{Metric: "bytes", Cells: len(after.Cells), Reason: "the second run has no figure"}
	if len(got.Changes) > 0 || len(got.Judged) != 1 || got.Judged[0].Metric != "messages" || !slices.Contains(got.NotJudged, want) {
		t.Errorf("got %+v", got)
	}
}
