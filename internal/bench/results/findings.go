package results

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/setmeet/setmeet/internal/bench/runfile"
)

func isOurs(entrant string) bool {
	return strings.HasPrefix(entrant, "auto") || strings.HasPrefix(entrant, "paper")
}

// bestBaseline returns the native cell with the least of a metric, among the others' methods.
func (g *grid) bestBaseline(m metric, cell func(entrant string) *runfile.Cell) (best *runfile.Cell) {
	for _, entrant := range g.entrants {
		if c := cell(entrant); c != nil && !isOurs(entrant) && c.Peer == "native" && (best == nil || m.median(c) < m.median(best)) {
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

// contest says how one of our methods fares against the best baseline, and where that wins.
func (g *grid) contest(m metric, ours string, cell func(workload, entrant string) *runfile.Cell, better string) string {
	var wins, againstNaive []float64
	var losses []string
	for _, w := range g.Workloads {
		c, naive := cell(w.Name, ours), cell(w.Name, "naive")
		rival := g.bestBaseline(m, func(entrant string) *runfile.Cell { return cell(w.Name, entrant) })
		if c == nil || rival == nil || m.median(c) <= 0 || m.median(rival) <= 0 {
			continue
		}
		ratio, isMain := m.median(rival)/m.median(c), slices.Contains(g.main(), w)
		switch {
		case ratio < 1:
			losses = append(losses, fmt.Sprintf("%s (%s, by %s times)", w.Name, rival.Method, rough(1/ratio)))
		case isMain:
			wins = append(wins, ratio)
		}
		if naive != nil && isMain {
			againstNaive = append(againstNaive, m.median(naive)/m.median(c))
		}
	}
	var parts []string
	if len(wins) > 0 {
		parts = append(parts, fmt.Sprintf("%s %s than the best baseline on %s, by %s times.", ours, better, english.Plural(len(wins), "workload", ""), span(wins)))
	}
	if len(losses) > 0 {
		if len(losses) > 4 {
			losses = append(losses[:3], fmt.Sprintf("%d more", len(losses)-3))
		}
		parts = append(parts, fmt.Sprintf("A baseline beats %s on %s.", ours, english.WordSeries(losses, "and")))
	}
	if len(againstNaive) > 0 {
		parts = append(parts, fmt.Sprintf("The naive exchange takes %s times as much.", span(againstNaive)))
	}
	return strings.Join(parts, " ")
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
	var slower []float64
	noisy := 0
	for i, c := range g.Cells {
		if native := g.at(c.Workload, c.Method, c.Link); c.Peer == "wasm" && native != nil && latency.median(native) > 0 {
			slower = append(slower, latency.median(&g.Cells[i])/latency.median(native))
		}
		if doubt(&g.Cells[i]) != "" {
			noisy++
		}
	}
	if len(slower) > 0 {
		add("In a browser", fmt.Sprintf("a session takes %s times as long as natively.", span(slower)))
	}
	if noisy > 0 {
		add("Caution", fmt.Sprintf("the latency of %d of the %d cells is too noisy, or has too few trials, to trust. The tables mark them with ~.", noisy, len(g.Cells)))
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
