package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// findings returns the report's conclusions. They are computed, so they cannot outlive the figures.
func (g *grid) findings() []string {
	var found []string
	add := func(subject, text string) {
		if text != "" {
			found = append(found, subject+": "+text)
		}
	}
	fewestBytes := timeMethod
	if slices.Contains(g.columns, bytesMethod) {
		fewestBytes = bytesMethod
	}
	add("Bytes", g.verdict(bytesUsed, fewestBytes, g.forBytes, "sends less"))
	for _, link := range slices.Backward(g.links) {
		add("Time on "+link, g.verdict(latency, timeMethod, g.onLink(link), "is faster"))
	}
	add("In a browser", g.browserFinding())
	add("Caution", g.noiseFinding())
	for _, link := range g.Links {
		if link.Miscalibrated() {
			add("Caution", fmt.Sprintf("the shaper missed the %s link in its calibration; the machine may have been busy.", link.Name))
		}
	}
	if len(found) == 0 {
		return []string{fmt.Sprintf("This run has %s, and no baseline to compare %s with.", english.Plural(len(g.Cells), "cell", ""), timeMethod)}
	}
	return found
}

// A matchup holds one of setmeet's methods against its best rival on one workload.
type matchup struct {
	workload, rival string
	// ratio is the rival's figure over ours, so below 1 the rival wins.
	ratio float64
	// naiveRatio is the same for the naive exchange, or 0 if that did not run.
	naiveRatio float64
}

// matchups returns them with the worst first. The sweeps are apart, unless they are all there is.
func (g *grid) matchups(m metric, method string, find cellFinder) (main, sweeps []matchup) {
	for _, w := range g.Workloads {
		ours := find(w.Name, method)
		rival := g.bestRival(m, w.Name, find)
		if ours == nil || rival == nil || m.median(ours) <= 0 || m.median(rival) <= 0 {
			continue
		}
		result := matchup{workload: w.Name, rival: rival.Method, ratio: m.median(rival) / m.median(ours)}
		if naive := find(w.Name, naiveMethod); naive != nil {
			result.naiveRatio = m.median(naive) / m.median(ours)
		}
		if w.Sweep == "" {
			main = append(main, result)
		} else {
			sweeps = append(sweeps, result)
		}
	}
	byRatio := func(a, b matchup) int { return cmp.Compare(a.ratio, b.ratio) }
	slices.SortStableFunc(main, byRatio)
	slices.SortStableFunc(sweeps, byRatio)
	if main == nil {
		return sweeps, nil
	}
	return main, sweeps
}

// describeLosses returns a phrase for each matchup that the rival wins.
func describeLosses(matchups []matchup) []string {
	var losses []string
	for _, m := range matchups {
		if m.ratio < 1 {
			losses = append(losses, fmt.Sprintf("%s (to %s, by %s times)", m.workload, m.rival, rough(1/m.ratio)))
		}
	}
	return losses
}

// verdict says how one of setmeet's methods fares against its best rivals, and where
// they win. The verb says what a win is. It is empty if there is nothing to compare.
func (g *grid) verdict(m metric, method string, find cellFinder, verb string) string {
	main, sweeps := g.matchups(m, method, find)
	if main == nil {
		return ""
	}
	var wins, againstNaive []float64
	for _, result := range main {
		if result.ratio > 1 {
			wins = append(wins, result.ratio)
		}
		if result.naiveRatio > 0 {
			againstNaive = append(againstNaive, result.naiveRatio)
		}
	}
	text := fmt.Sprintf("%s %s than the best baseline on %d of %s", method, verb, len(wins), english.Plural(len(main), "workload", ""))
	if wins != nil {
		text += ", by " + roughRange(wins) + " times"
	}
	losses := describeLosses(main)
	if len(losses) > 2 {
		text += fmt.Sprintf(". It loses on %d, worst on %s and %s", len(losses), losses[0], losses[1])
	} else if losses != nil {
		text += ". It loses on " + strings.Join(losses, " and ")
	}
	if againstNaive != nil {
		text += ". The naive exchange takes " + roughRange(againstNaive) + " times as much"
	}
	if losses := describeLosses(sweeps); losses != nil {
		text += fmt.Sprintf(". In the sweeps %s loses %d of %d, worst on %s", method, len(losses), len(sweeps), losses[0])
	}
	return text + "."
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

func (g *grid) noiseFinding() string {
	noisy := 0
	for _, c := range g.Cells {
		if latencyWarning(&c) != "" {
			noisy++
		}
	}
	if noisy == 0 {
		return ""
	}
	return fmt.Sprintf("the latency of %d of the %d cells is too noisy, or has too few trials, to trust.", noisy, len(g.Cells))
}
