package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/stats"
)

// A lockMetric is one figure of a lock's sample.
type lockMetric struct {
	title, csvName string
	format         func(float64) string
	of             func(runfile.LockSample) float64
}

var (
	handOvers = lockMetric{
		title: "Hand-overs a second", csvName: "hand_overs_per_second", format: whole,
		of: func(s runfile.LockSample) float64 { return float64(s.HandOvers) / s.Seconds },
	}
	entries = lockMetric{
		title: "Entries a second", csvName: "entries_per_second", format: whole,
		of: func(s runfile.LockSample) float64 { return float64(s.Entries) / s.Seconds },
	}
	lockMessages = lockMetric{
		title: "Messages for an entry", csvName: "messages", format: hundredths,
		of: func(s runfile.LockSample) float64 { return float64(s.Messages) / float64(s.Entries) },
	}
	lockBits = lockMetric{
		title: "Bits for an entry", csvName: "bits", format: whole,
		of: func(s runfile.LockSample) float64 { return 8 * float64(s.Bytes) / float64(s.Entries) },
	}
	meanWait = lockMetric{
		title: "Mean wait", csvName: "latency_ms", format: microseconds,
		of: func(s runfile.LockSample) float64 { return s.MeanWaitMs },
	}
	longWait = lockMetric{
		title: "Wait at the 99th percentile", csvName: "latency_p99_ms", format: microseconds,
		of: func(s runfile.LockSample) float64 { return s.P99WaitMs },
	}

	lockMetrics = []lockMetric{handOvers, entries, lockMessages, lockBits, meanWait, longWait}
)

func (m lockMetric) values(c *runfile.LockCell) []float64 {
	return stats.Of(c.Samples, func(s runfile.LockSample) float64 { return bounded(m.of(s)) })
}

func (m lockMetric) median(c *runfile.LockCell) float64 { return stats.Middle(m.values(c)) }

// show formats the cell's median, or gives a dash for a cell that was not run.
func (m lockMetric) show(c *runfile.LockCell) string {
	if c == nil {
		return dash
	}
	return m.format(m.median(c))
}

// A lockGrid finds the cells of a lock's run. Its workloads and methods are in order of appearance.
type lockGrid struct {
	*runfile.Run
	workloads []runfile.LockWorkload
	methods   []string
	cells     map[lockPosition]*runfile.LockCell
}

type lockPosition struct {
	workload runfile.LockWorkload
	method   string
}

func lockGridOf(r *runfile.Run) *lockGrid {
	g := &lockGrid{Run: r, cells: map[lockPosition]*runfile.LockCell{}}
	for i, c := range r.Locks {
		g.workloads = appendNew(g.workloads, c.LockWorkload)
		g.methods = appendNew(g.methods, c.Method)
		g.cells[lockPosition{c.LockWorkload, c.Method}] = &r.Locks[i]
	}
	return g
}

// at returns a cell, or nil if the run has none there.
func (g *lockGrid) at(w runfile.LockWorkload, method string) *runfile.LockCell {
	return g.cells[lockPosition{w, method}]
}

func lockDocument(r *runfile.Run) *render.Document {
	const setUp = "The peers share one process, and talk over loopback. Each leaves the lock as soon as it has entered, " +
		"and every entry is checked to be alone. Under a light load one request is open at a time, from a peer chosen at random; under a medium one, " +
		"half as many as there are peers; and saturated, all. The methods take turns, and every figure is the median of the trials."
	g := lockGridOf(r)
	methods := g.methodsTable()
	return &render.Document{
		Title:    cmp.Or(r.Label, "The lock, measured"),
		Opening:  g.opening(),
		Findings: g.findings(),
		Sections: []render.Section{
			{Heading: "What was measured", Tables: []render.Table{methods}},
			g.section("Messages", lockMessages, lockBits,
				"A message counts once for each link that it crosses. Bits are the protocol's own, without the framing of TCP, TLS or WebSocket."),
			g.section("Latency", meanWait, longWait,
				"The wait is from asking to entering. With every peer waiting, it is mostly the others' turns."),
			g.section("Throughput", handOvers, entries,
				"A hand-over is an entry by another peer than the one before. An entry by the same peer counts only in the second table."),
			{Heading: "Method", Text: append([]string{provenance(r), setUp}, otherNotes(r, methods)...)},
		},
	}
}

// section has a table for each of two metrics, and charts of the first.
func (g *lockGrid) section(heading string, first, second lockMetric, text string) render.Section {
	section := render.Section{Heading: heading, Text: []string{text}, Tables: []render.Table{g.table(first), g.table(second)}}
	for _, load := range []string{runfile.Light, runfile.Saturated} {
		chart := g.chart(first, load)
		peersVary := len(chart.X.Ticks) > 1
		if peersVary {
			section.Charts = append(section.Charts, chart)
		}
	}
	return section
}

func (g *lockGrid) table(m lockMetric) render.Table {
	table := render.Table{Caption: m.title, TextColumns: 1, Head: append([]string{"Peers and load"}, g.methods...)}
	for _, w := range g.workloads {
		row := []string{w.String()}
		for _, method := range g.methods {
			row = append(row, m.show(g.at(w, method)))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// chart plots a metric against the number of peers, under one load.
func (g *lockGrid) chart(m lockMetric, load string) render.Chart {
	chart := render.Chart{
		Title: m.title + ", " + load,
		X:     render.Axis{Label: "peers", Log: true, Ticks: map[float64]string{}},
		Y:     render.Axis{Label: strings.ReplaceAll(m.csvName, "_", " "), Log: true},
	}
	for color, method := range g.methods {
		series := render.Series{Name: method, Color: color, Joined: true, Hollow: !lockInfoOf(method).ours}
		for _, c := range g.Locks {
			if c.Method != method || c.Load != load || c.Peers == 1 {
				continue
			}
			// A logarithmic axis has no place for zero.
			if median := stats.Median(m.values(&c)); median.Low > 0 {
				series.Points = append(series.Points, render.EstimateAt(float64(c.Peers), median))
				chart.X.Ticks[float64(c.Peers)] = strconv.Itoa(c.Peers)
			}
		}
		slices.SortFunc(series.Points, func(a, b render.Point) int { return cmp.Compare(a.X, b.X) })
		if len(series.Points) > 0 {
			chart.Series = append(chart.Series, series)
		}
	}
	return chart
}

// findings quotes the most peers under each of two loads, and a peer alone.
func (g *lockGrid) findings() []string {
	var found []string
	add := func(w runfile.LockWorkload, m lockMetric, subject string) {
		var figures []string
		for _, method := range g.methods {
			if c := g.at(w, method); c != nil {
				figures = append(figures, method+" "+m.show(c))
			}
		}
		if figures != nil {
			found = append(found, subject+": "+strings.Join(figures, "; ")+".")
		}
	}
	light := g.largest(runfile.Light)
	saturated := g.largest(runfile.Saturated)
	alone := runfile.LockWorkload{Peers: 1, Load: runfile.Light}
	add(light, lockMessages, fmt.Sprintf("Messages for an entry among %d peers, one request at a time", light.Peers))
	add(saturated, handOvers, fmt.Sprintf("Hand-overs a second among %d peers that all want the lock", saturated.Peers))
	add(alone, meanWait, "The wait of a peer that enters again, with no other asking")
	return found
}

// largest returns the workload with the most peers under a load. If none has two
// peers it returns the zero value, which matches no cell.
func (g *lockGrid) largest(load string) runfile.LockWorkload {
	var largest runfile.LockWorkload
	for _, w := range g.workloads {
		if w.Load == load && w.Peers > max(1, largest.Peers) {
			largest = w
		}
	}
	return largest
}
