package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/stats"
)

// Findings returns a run's conclusions in sentences. They are computed, so they cannot outlive the figures.
func Findings(r *runfile.Run) []string {
	if r.Kind == runfile.Lock {
		return lockGridOf(r).findings()
	}
	g := gridOf(r)
	return append(g.findings(), g.cautions()...)
}

func (g *grid) findings() []string {
	var found []string
	add := func(subject, text string) {
		if text != "" {
			found = append(found, subject+": "+text)
		}
	}
	add("Bytes", g.describeContests(bytesUsed, g.fewestBytesMethod(), g.forBytes, "sends less"))
	for _, link := range slices.Backward(g.links) {
		add("Time on "+clip(link), g.describeContests(latency, timeMethod, g.onLink(link), "is faster"))
	}
	add("In a browser", g.browserFinding())
	if len(found) == 0 {
		return []string{fmt.Sprintf("This run has %s, and no baseline to compare %s with.", cellCount(len(g.Cells)), timeMethod)}
	}
	return found
}

// cautions says why the run's times might not be trusted.
func (g *grid) cautions() []string {
	var found []string
	noisy := 0
	for _, c := range g.Cells {
		if latencyWarning(&c) != "" {
			noisy++
		}
	}
	if noisy > 0 {
		found = append(found, fmt.Sprintf("Caution: %d of the %d times are too noisy, or have too few trials, to trust.", noisy, len(g.Cells)))
	}
	if missed := missedLinks(g.Run); missed != nil {
		found = append(found, "Caution: "+describeMissed(missed))
	}
	return found
}

func describeMissed(links []string) string {
	return "the shaper missed " + someOf(links) + " in its calibration; the machine may have been busy."
}

// describeContests says how one of setmeet's methods fares against the baselines, and what
// that leaves out. The verb says what a win is. It is empty if there is nothing to compare.
func (g *grid) describeContests(m metric, method string, find cellFinder, verb string) string {
	ours := find.column(method)
	rivals := g.bestRivals(m, find)
	workloads := g.mainWorkloads()
	sweeps := g.sweepWorkloads()
	main := newContest(m, workloads, ours, rivals)
	if main.matchups == nil {
		workloads, sweeps = sweeps, nil
		main = newContest(m, workloads, ours, rivals)
	}
	if main.matchups == nil {
		return ""
	}
	wins, ties, losses := main.split()
	first := fmt.Sprintf("%s %s than the best baseline on %d of %s", method, verb, len(wins), english.Plural(len(main.matchups), "workload", ""))
	if wins != nil {
		first += ", by " + describeRange(wins) + " times"
	}
	sentences := []string{first}
	if ties != nil {
		sentences = append(sentences, fmt.Sprintf("It ties on %d", len(ties)))
	}
	if losses != nil {
		sentences = append(sentences, "It loses on "+describeLosses(losses))
	}
	if main.leftOut != nil {
		sentences = append(sentences, "No baseline ran on "+someOf(main.leftOut))
	}
	if naive := newContest(m, workloads, ours, find.column(naiveMethod)); naive.matchups != nil {
		outcome := "takes " + describeRange(naive.matchups) + " times as much"
		if _, ties, _ := naive.split(); len(ties) == len(naive.matchups) {
			outcome = "ties with it"
		}
		sentences = append(sentences, "The naive exchange "+outcome+g.describeLeftOut(naive))
	}
	swept := newContest(m, sweeps, ours, rivals)
	if _, _, losses := swept.split(); losses != nil {
		sentences = append(sentences, fmt.Sprintf("In the sweeps %s loses %d of %d, worst on %s", method, len(losses), len(swept.matchups), describeLoss(losses[0])))
	}
	if absent := g.absentRivals(find); absent != nil {
		sentences = append(sentences, "Not run on this link: "+someOf(absent))
	}
	return strings.Join(sentences, ". ") + "."
}

func describeRange(matchups []matchup) string {
	return roughRange(stats.Of(matchups, func(m matchup) float64 { return m.advantage }))
}

// describeLeftOut completes a sentence about the range of a contest with the naive exchange.
// A suite leaves that out where it sends the most, which makes its range look better than it is.
func (g *grid) describeLeftOut(c contest) string {
	if c.leftOut == nil {
		return ""
	}
	bytesOn := func(workload string) float64 {
		if naive := g.forBytes(workload, naiveMethod); naive != nil {
			return bytesUsed.median(naive)
		}
		return 0
	}
	mostWithin := slices.Max(stats.Of(c.matchups, func(m matchup) float64 { return bytesOn(m.workload) }))
	text := "; that leaves out " + someOf(c.leftOut) + ", where it was not run"
	if slices.Min(stats.Of(c.leftOut, bytesOn)) > mostWithin {
		text += " and would be slowest"
	}
	return text
}

func describeLoss(m matchup) string {
	return fmt.Sprintf("%s (to %s, by %s times)", clip(m.workload), clip(m.rival), rough(1/m.advantage))
}

// describeLosses names the two worst.
func describeLosses(losses []matchup) string {
	if len(losses) == 1 {
		return describeLoss(losses[0])
	}
	worst := describeLoss(losses[0]) + " and " + describeLoss(losses[1])
	if len(losses) == 2 {
		return worst
	}
	return fmt.Sprintf("%d, worst on %s", len(losses), worst)
}

// absentRivals names the run's baselines of which find has no cell at all.
func (g *grid) absentRivals(find cellFinder) []string {
	var absent []string
	for _, column := range g.columns {
		ran := slices.ContainsFunc(g.Workloads, func(w runfile.Workload) bool { return find(w.Name, column) != nil })
		if !ran && isRival(g.firstCells[column]) {
			absent = append(absent, column)
		}
	}
	return absent
}

// browserFinding compares the cells of a browser with their native twins.
func (g *grid) browserFinding() string {
	var ratios []float64
	extraMs := 0.0
	for _, c := range g.Cells {
		native := g.at(c.Workload, c.Method, c.Link)
		if c.Peer != runfile.Wasm || native == nil || latency.median(native) <= 0 {
			continue
		}
		ratios = append(ratios, latency.median(&c)/latency.median(native))
		extraMs = max(extraMs, latency.median(&c)-latency.median(native))
	}
	if ratios == nil {
		return ""
	}
	return fmt.Sprintf("a session takes %s times as long as natively, and at most %s more.", roughRange(ratios), duration(extraMs))
}
