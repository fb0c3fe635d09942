package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

func isOurs(entrant string) bool {
	return strings.HasPrefix(entrant, "auto") || strings.HasPrefix(entrant, "paper")
}

// bestBaseline returns the native cell with the least of a metric, among the others' methods.
// One that Merge has marked is no rival of the first run's auto.
func (g *grid) bestBaseline(m metric, cell func(entrant string) *runfile.Cell) (best *runfile.Cell) {
	for _, entrant := range g.entrants {
		if isOurs(entrant) || strings.Contains(entrant, runMark) {
			continue
		}
		if c := cell(entrant); c != nil && c.Peer == "native" && (best == nil || m.median(c) < m.median(best)) {
			best = c
		}
	}
	return best
}

// main leaves out the sweeps, unless they are all there is.
func (g *grid) main() []runfile.Workload {
	if plain := slices.DeleteFunc(slices.Clone(g.Workloads), func(w runfile.Workload) bool { return w.Sweep != "" }); len(plain) > 0 {
		return plain
	}
	return g.Workloads
}

func span(ratios []float64) string {
	if least, most := rough(slices.Min(ratios)), rough(slices.Max(ratios)); least != most {
		return least + " to " + most
	}
	return rough(ratios[0])
}

// A duel is one of our methods against the best baseline on a workload.
type duel struct {
	workload, rival string
	ratio, naive    float64 // of the rival's figure to ours, and of naive's if it ran
}

func (d duel) loss() string {
	return fmt.Sprintf("%s (to %s, by %s times)", d.workload, d.rival, rough(1/d.ratio))
}

// duels has the worst first, and the sweeps apart unless they are all there is.
func (g *grid) duels(m metric, ours string, cell func(workload, entrant string) *runfile.Cell) (main, sweeps []duel) {
	for _, w := range g.Workloads {
		c := cell(w.Name, ours)
		rival := g.bestBaseline(m, func(entrant string) *runfile.Cell { return cell(w.Name, entrant) })
		if c == nil || rival == nil || m.median(c) <= 0 || m.median(rival) <= 0 {
			continue
		}
		d := duel{workload: w.Name, rival: rival.Method, ratio: m.median(rival) / m.median(c)}
		if naive := cell(w.Name, "naive"); naive != nil {
			d.naive = m.median(naive) / m.median(c)
		}
		if w.Sweep == "" {
			main = append(main, d)
		} else {
			sweeps = append(sweeps, d)
		}
	}
	for _, duels := range [][]duel{main, sweeps} {
		slices.SortStableFunc(duels, func(a, b duel) int { return cmp.Compare(a.ratio, b.ratio) })
	}
	if main == nil {
		return sweeps, nil
	}
	return main, sweeps
}

func lost(duels []duel) (losses []string) {
	for _, d := range duels {
		if d.ratio < 1 {
			losses = append(losses, d.loss())
		}
	}
	return losses
}

// contest says how one of our methods fares against the best baseline, and where that wins.
func (g *grid) contest(m metric, ours string, cell func(workload, entrant string) *runfile.Cell, better string) string {
	main, sweeps := g.duels(m, ours, cell)
	if main == nil {
		return ""
	}
	var wins, againstNaive []float64
	for _, d := range main {
		if d.ratio > 1 {
			wins = append(wins, d.ratio)
		}
		if d.naive > 0 {
			againstNaive = append(againstNaive, d.naive)
		}
	}
	text := fmt.Sprintf("%s %s than the best baseline on %d of %s", ours, better, len(wins), english.Plural(len(main), "workload", ""))
	if wins != nil {
		text += ", by " + span(wins) + " times"
	}
	if losses := lost(main); len(losses) > 2 {
		text += fmt.Sprintf(". It loses on %d, worst on %s and %s", len(losses), losses[0], losses[1])
	} else if losses != nil {
		text += ". It loses on " + strings.Join(losses, " and ")
	}
	if againstNaive != nil {
		text += ". The naive exchange takes " + span(againstNaive) + " times as much"
	}
	if losses := lost(sweeps); losses != nil {
		text += fmt.Sprintf(". In the sweeps %s loses %d of %d, worst on %s", ours, len(losses), len(sweeps), losses[0])
	}
	return text + "."
}

// findings are computed, so they cannot outlive the figures.
func (g *grid) findings() (found []string) {
	add := func(subject, text string) {
		if text != "" {
			found = append(found, subject+": "+text)
		}
	}
	frugal := "auto"
	if slices.Contains(g.entrants, "auto-bytes") {
		frugal = "auto-bytes"
	}
	add("Bytes", g.contest(bytesUsed, frugal, g.forBytes, "sends less"))
	for _, link := range slices.Backward(g.links) {
		add("Time on "+link, g.contest(latency, "auto", func(workload, entrant string) *runfile.Cell { return g.at(workload, entrant, link) }, "is faster"))
	}
	var slower, later []float64
	noisy := 0
	for i, c := range g.Cells {
		if native := g.at(c.Workload, c.Method, c.Link); c.Peer == "wasm" && native != nil && latency.median(native) > 0 {
			slower = append(slower, latency.median(&g.Cells[i])/latency.median(native))
			later = append(later, latency.median(&g.Cells[i])-latency.median(native))
		}
		if doubt(&g.Cells[i]) != "" {
			noisy++
		}
	}
	if len(slower) > 0 {
		add("In a browser", fmt.Sprintf("a session takes %s times as long as natively, and at most %s more.", span(slower), duration(max(slices.Max(later), 0))))
	}
	if noisy > 0 {
		add("Caution", fmt.Sprintf("the latency of %d of the %d cells is too noisy, or has too few trials, to trust.", noisy, len(g.Cells)))
	}
	for _, link := range g.Links {
		if link.Off() {
			add("Caution", fmt.Sprintf("the shaper missed the %s link in its calibration; the machine may have been busy.", link.Name))
		}
	}
	if len(found) == 0 {
		found = append(found, fmt.Sprintf("This run has %s, and no baseline to compare auto with.", english.Plural(len(g.Cells), "cell", "")))
	}
	return found
}
