package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// entriesOf gives the runs a day each, and lists the latest first.
func entriesOf(runs ...*runfile.Run) []Entry {
	var entries []Entry
	for day, r := range runs {
		r.Started = time.Date(2026, 1, 1+day, 0, 0, 0, 0, time.UTC)
		entries = append([]Entry{{ID: fmt.Sprint("r", day), Link: fmt.Sprint("report-", day), Run: r}}, entries...)
	}
	return entries
}

func historyPage(t *testing.T, h *History) string {
	t.Helper()
	var page strings.Builder
	if err := h.Document().HTML(&page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func lockRun() *runfile.Run {
	r := &runfile.Run{Kind: runfile.Lock}
	for i, method := range []string{"direct", "central"} {
		sample := runfile.LockSample{Seconds: 1, Entries: 500, HandOvers: int64(400 - 100*i), Messages: 1500, MeanWaitMs: 1}
		workload := runfile.LockWorkload{Peers: 8, Load: runfile.Saturated}
		r.Locks = append(r.Locks, runfile.LockCell{LockWorkload: workload, Method: method, Samples: []runfile.LockSample{sample}})
	}
	return r
}

func TestAHistoryDrawsWhateverWasMeasured(t *testing.T) {
	mine := func(bytes int64) *runfile.Run {
		r := copies(runOf(bytes, 4, 10), 1, "20ms,100Mbit")
		r.Cells[0].Method = "mine"
		return r
	}
	h := NewHistory(entriesOf(mine(1000), lockRun(), mine(1500)), Filter{})
	points := h.Series[0].Points
	if len(h.Series) != 3 || len(points) != 2 || points[0].Run != "r0" || points[1].Bytes != 1500 {
		t.Errorf("got %d series, the first with %+v", len(h.Series), points)
	}
	page := historyPage(t, h)
	for _, want := range []string{"Bytes of mine", "1,500 (&#43;50.0%)", `class="spark"`, "Hand-overs a second of direct", `href="report-2"`} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestAHistoryJoinsOnlyLikeRuns(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*runfile.Run)
		lines  int
	}{
		"commit":     {func(r *runfile.Run) { r.Commit = "new" }, 1},
		"processor":  {func(r *runfile.Run) { r.Machine.CPU = "other" }, 2},
		"testbed":    {func(r *runfile.Run) { r.Testbed = "other" }, 2},
		"link model": {func(r *runfile.Run) { r.LinkModel = runfile.TCPModel }, 2},
		"sets":       {func(r *runfile.Run) { r.Workloads[0].Mine++ }, 2},
	} {
		second := timedRun(10)
		c.change(second)
		if got := len(NewHistory(entriesOf(timedRun(10), second), Filter{}).Series); got != c.lines {
			t.Errorf("another %s: %d lines", name, got)
		}
	}
	merged := NewHistory(entriesOf(Merge(timedRun(1), timedRun(2)), Merge(timedRun(3), timedRun(4))), Filter{})
	if len(merged.Series) != 3 {
		t.Errorf("merged runs have %d lines", len(merged.Series))
	}
}

func TestAHistoryIsFiltered(t *testing.T) {
	tagged := timedRun(10)
	tagged.Branch = "main"
	tagged.Testbed = "ci"
	entries := entriesOf(timedRun(10), tagged)
	for filter, want := range map[Filter]string{
		{}:                               "2 runs, from 2026-01-01 to 2026-01-02",
		{Branch: "main"}:                 "1 run of the branch main",
		{Testbed: "ci"}:                  "1 run on the testbed ci",
		{Branch: "main", Testbed: "<b>"}: "no runs of the branch main on the testbed &lt;b&gt;",
	} {
		if !strings.Contains(historyPage(t, NewHistory(entries, filter)), want) {
			t.Errorf("%+v: the page lacks %q", filter, want)
		}
	}
}
