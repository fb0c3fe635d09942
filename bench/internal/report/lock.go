package report

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/stats"
)

// A gauge is a figure of a lock's trial.
type gauge struct {
	title, column string
	of            func(runfile.LockSample) float64
	show          func(float64) string
}

var (
	handOvers    = gauge{"Hand-overs a second", "hand_overs_per_second", func(s runfile.LockSample) float64 { return float64(s.HandOvers) / s.Seconds }, whole}
	entries      = gauge{"Entries a second", "entries_per_second", func(s runfile.LockSample) float64 { return float64(s.Entries) / s.Seconds }, whole}
	lockMessages = gauge{"Messages for an entry", "messages", func(s runfile.LockSample) float64 { return float64(s.Messages) / float64(s.Entries) }, hundredths}
	lockBits     = gauge{"Bits for an entry", "bits", func(s runfile.LockSample) float64 { return 8 * float64(s.Bytes) / float64(s.Entries) }, whole}
	meanWait     = gauge{"Mean wait", "latency_ms", func(s runfile.LockSample) float64 { return s.MeanWaitMs }, microseconds}
	longWait     = gauge{"Wait at the 99th percentile", "latency_p99_ms", func(s runfile.LockSample) float64 { return s.P99WaitMs }, microseconds}

	gauges = []gauge{handOvers, entries, lockMessages, lockBits, meanWait, longWait}
)

func hundredths(n float64) string { return strconv.FormatFloat(n, 'f', 2, 64) }

func microseconds(ms float64) string { return rough(1000*ms) + " µs" }

func (g gauge) estimate(c *runfile.LockCell) stats.Estimate {
	return stats.Median(stats.Of(c.Samples, g.of))
}

func (g gauge) median(c *runfile.LockCell) float64 { return g.estimate(c).Value }

// A lockGrid is a run's crowds and methods, each in order of appearance.
type lockGrid struct {
	*runfile.Run
	crowds  []runfile.Crowd
	methods []string
}

func lockGridOf(r *runfile.Run) *lockGrid {
	g := &lockGrid{Run: r}
	for _, c := range r.Locks {
		if !slices.Contains(g.crowds, c.Crowd) {
			g.crowds = append(g.crowds, c.Crowd)
		}
		if !slices.Contains(g.methods, c.Method) {
			g.methods = append(g.methods, c.Method)
		}
	}
	return g
}

func (g *lockGrid) at(crowd runfile.Crowd, method string) *runfile.LockCell {
	if i := slices.IndexFunc(g.Locks, func(c runfile.LockCell) bool { return c.Crowd == crowd && c.Method == method }); i >= 0 {
		return &g.Locks[i]
	}
	return nil
}

func lockDocument(r *runfile.Run) *render.Document {
	g := lockGridOf(r)
	section := func(heading, text string, gauges ...gauge) render.Section {
		s := render.Section{Heading: heading, Text: []string{text}, Charts: g.charts(gauges[0])}
		for _, each := range gauges {
			s.Tables = append(s.Tables, g.table(each))
		}
		return s
	}
	return &render.Document{Title: cmp.Or(r.Label, "The lock, measured"), Findings: g.findings(), Sections: []render.Section{
		section("Messages", "A message counts once for each link that it crosses. Bits are the protocol's own, without the framing of TCP, TLS or WebSocket.", lockMessages, lockBits),
		section("Latency", "The wait is from asking to entering. With every peer waiting, it is mostly the others' turns.", meanWait, longWait),
		section("Throughput", "A hand-over is an entry by another peer than the one before. An entry by the same peer counts only in the second table.", handOvers, entries),
		{Heading: "Method", Text: append([]string{provenance(r), "The peers share one process, and talk over loopback. Each leaves the lock as soon as it has entered, " +
			"and every entry is checked to be alone. Under a light load one request is open at a time, from a peer chosen at random; under a medium one, " +
			"half as many as there are peers; and saturated, all. The methods take turns, and every figure is the median of the trials."}, r.Notes...)},
	}}
}

func (g *lockGrid) table(of gauge) render.Table {
	t := render.Table{Caption: of.title, Words: 1, Head: append([]string{"Peers and load"}, g.methods...)}
	for _, crowd := range g.crowds {
		row := []string{crowd.String()}
		for _, method := range g.methods {
			text := "–"
			if c := g.at(crowd, method); c != nil {
				text = of.show(of.median(c))
			}
			row = append(row, text)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// charts has one for the least load and one for the most, where the peers vary.
func (g *lockGrid) charts(of gauge) (charts []render.Chart) {
	for _, load := range []string{"light", "saturated"} {
		chart := render.Chart{
			Title: of.title + ", " + load, X: render.Axis{Label: "peers", Log: true, Ticks: map[float64]string{}},
			Y: render.Axis{Label: strings.ReplaceAll(of.column, "_", " "), Log: true},
		}
		for color, method := range g.methods {
			series := render.Series{Name: method, Color: color, Joined: true}
			for _, c := range g.Locks {
				if c.Method != method || c.Load != load || c.Peers == 1 {
					continue
				}
				if e := of.estimate(&c); e.Low > 0 {
					series.Points = append(series.Points, render.Point{X: float64(c.Peers), Y: e.Value, Low: e.Low, High: e.High})
					chart.X.Ticks[float64(c.Peers)] = strconv.Itoa(c.Peers)
				}
			}
			slices.SortFunc(series.Points, func(a, b render.Point) int { return cmp.Compare(a.X, b.X) })
			if len(series.Points) > 0 {
				chart.Series = append(chart.Series, series)
			}
		}
		if len(chart.X.Ticks) > 1 {
			charts = append(charts, chart)
		}
	}
	return charts
}

// findings are of the largest crowd under each of two loads, and of a peer alone.
func (g *lockGrid) findings() (found []string) {
	state := func(crowd runfile.Crowd, opening string, of gauge) {
		var parts []string
		for _, method := range g.methods {
			if c := g.at(crowd, method); c != nil {
				parts = append(parts, method+" "+of.show(of.median(c)))
			}
		}
		if parts != nil {
			found = append(found, opening+": "+strings.Join(parts, "; ")+".")
		}
	}
	largest := map[string]runfile.Crowd{}
	for _, crowd := range g.crowds {
		if crowd.Peers > max(1, largest[crowd.Load].Peers) {
			largest[crowd.Load] = crowd
		}
	}
	state(largest["light"], fmt.Sprintf("Messages for an entry among %d peers, one request at a time", largest["light"].Peers), lockMessages)
	state(largest["saturated"], fmt.Sprintf("Hand-overs a second among %d peers that all want the lock", largest["saturated"].Peers), handOvers)
	state(runfile.Crowd{Peers: 1, Load: "light"}, "The wait of a peer that enters again, with no other asking", meanWait)
	return found
}

func writeLockCSV(w io.Writer, r *runfile.Run) error {
	head := []string{"workload", "method", "peers", "load", "trials"}
	for _, g := range gauges {
		head = append(head, g.column)
	}
	rows := [][]string{append(head, "label")}
	for _, c := range r.Locks {
		row := []string{inert(c.String()), inert(c.Method), strconv.Itoa(c.Peers), inert(c.Load), strconv.Itoa(len(c.Samples))}
		for _, g := range gauges {
			row = append(row, decimal(g.median(&c), 6))
		}
		rows = append(rows, append(row, inert(r.Label)))
	}
	return csv.NewWriter(w).WriteAll(rows)
}
