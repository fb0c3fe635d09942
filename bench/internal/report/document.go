package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/stats"
)

// Document returns a run's report: the conclusions, then charts, tables and the method.
func Document(r *runfile.Run) *render.Document {
	if r.Kind == runfile.Lock {
		return lockDocument(r)
	}
	g := gridOf(r)
	sections := []render.Section{g.bytesSection(), g.latencySection()}
	if charts := g.growthCharts(); charts != nil {
		sections = append(sections, render.Section{Heading: "Growth", Charts: charts})
	}
	sections = append(sections, g.methodSection(), g.everyCellSection())
	return &render.Document{Title: cmp.Or(r.Label, "Set intersection, measured"), Findings: g.findings(), Sections: sections}
}

func (g *grid) bytesSection() render.Section {
	table := render.Table{TextColumns: 1, Head: slices.Concat([]string{"Workload", "Mine", "Theirs", "Common"}, g.columns, []string{"Limit"})}
	for _, w := range g.mainWorkloads() {
		row := []string{w.Name, whole(float64(w.Mine)), whole(float64(w.Theirs)), whole(float64(w.Common))}
		for _, column := range g.columns {
			row = append(row, bytesUsed.show(g.forBytes(w.Name, column)))
		}
		table.Rows = append(table.Rows, append(row, whole(w.Limit())))
	}
	text := "Protocol bytes in both directions, the median of the trials. " +
		timeMethod + " plans for time on the link, here wan where that was run; " + bytesMethod + " plans for the fewest bytes. " +
		"The limit is a reference for any method with unlimited rounds, not a proven bound."
	return render.Section{Heading: "Bytes", Text: []string{text}, Charts: g.overlapCharts(), Tables: []render.Table{table}}
}

func (g *grid) latencySection() render.Section {
	text := "The median, from when the client holds the server's hello until it knows which of its keys are shared. " +
		"Its keys are in memory and not yet hashed; the server's set is stored. " +
		"The last column is the fastest baseline's time over " + timeMethod + "'s, so below 1 the baseline wins. " +
		"A † marks a time that is too noisy, or has too few trials, to trust."
	section := render.Section{Heading: "Latency", Text: []string{text}, Charts: g.linkCharts()}
	for _, link := range g.links {
		if table := g.latencyTable(link); len(table.Rows) > 0 {
			section.Tables = append(section.Tables, table)
		}
	}
	return section
}

// latencyTable has only the columns and the workloads that ran on the link.
func (g *grid) latencyTable(link string) render.Table {
	find := g.onLink(link)
	workloads := g.mainWorkloads()
	var columns []string
	for _, column := range g.columns {
		if slices.ContainsFunc(workloads, func(w runfile.Workload) bool { return find(w.Name, column) != nil }) {
			columns = append(columns, column)
		}
	}
	table := render.Table{Caption: "On " + link, TextColumns: 1, Head: slices.Concat([]string{"Workload"}, columns, []string{"Baseline ÷ " + timeMethod})}
	for _, w := range workloads {
		if !slices.ContainsFunc(columns, func(column string) bool { return find(w.Name, column) != nil }) {
			continue
		}
		row := []string{w.Name}
		for _, column := range columns {
			row = append(row, showLatency(find(w.Name, column)))
		}
		ours := find(w.Name, timeMethod)
		rival := g.bestRival(latency, w.Name, find)
		ratio := dash
		if rival != nil && ours != nil && latency.median(ours) > 0 {
			ratio = rough(latency.median(rival) / latency.median(ours))
		}
		table.Rows = append(table.Rows, append(row, ratio))
	}
	return table
}

// showLatency puts a dagger before a latency that is not to be trusted.
func showLatency(c *runfile.Cell) string {
	if c != nil && latencyWarning(c) != "" {
		return "† " + latency.show(c)
	}
	return latency.show(c)
}

func (g *grid) everyCellSection() render.Section {
	text := "Medians. Framed bytes are all that crossed the connection, with its handshake and keepalives. The interval is the latency's: " +
		"with six trials or more at 95%, by the sign test, and with fewer just the least and the most. The spread is its median absolute deviation. " +
		"CPU time and memory allocated are of both sides, or against a server of the client. On a shaped link, CPU time includes the shaper's."
	section := render.Section{Heading: "Every cell", Text: []string{text}}
	for _, w := range g.Workloads {
		table := render.Table{
			Caption: fmt.Sprintf("%s: %s and %s keys of %s bytes, %s in common",
				w.Name, whole(float64(w.Mine)), whole(float64(w.Theirs)), rough(w.KeyBytes), whole(float64(w.Common))),
			Head:        []string{"Method", "Link", "Trials", "Sent", "Received", "Framed", "Messages", "Rounds", "Latency", "Interval", "Spread", "p95", "CPU", "Memory"},
			TextColumns: 2,
			Folded:      len(g.Cells) > 30,
		}
		for _, c := range g.Cells {
			if c.Workload == w.Name {
				table.Rows = append(table.Rows, cellRow(&c))
			}
		}
		section.Tables = append(section.Tables, table)
	}
	return section
}

func cellRow(c *runfile.Cell) []string {
	times := latency.values(c)
	median := stats.Median(times)
	interval := rough(median.Low) + "–" + rough(median.High) + " ms"
	return []string{
		columnOf(c.CellID), c.Link, fmt.Sprint(len(times)),
		sent.show(c), received.show(c), wireBytes.show(c), messages.show(c), rounds.show(c),
		showLatency(c), interval, duration(stats.Spread(times)), duration(stats.Percentile(times, 95)),
		cpu.show(c), memory.show(c),
	}
}

func (g *grid) methodSection() render.Section {
	text := []string{provenance(g.Run)}
	if sentences := g.describeSetUp(); sentences != nil {
		text = append(text, strings.Join(sentences, " "))
	}
	if sentences := g.describeMethods(); sentences != nil {
		text = append(text, strings.Join(sentences, " "))
	}
	text = append(text, g.Notes...)
	return render.Section{Heading: "Method", Text: text, Tables: []render.Table{g.linksTable()}}
}

// demoPageCommit stands for the commit in a run that the demo page made of its own sessions.
const demoPageCommit = "page"

// describeSetUp returns only the sentences that are true of this run.
func (g *grid) describeSetUp() []string {
	var sentences []string
	if g.Commit != demoPageCommit {
		sentences = append(sentences, "Every trial is a real session on a WebSocket, and its result was checked against a plain map. "+
			"Each method is warmed up once, and then the cells take turns.")
	}
	if slices.ContainsFunc(g.Links, runfile.Link.Shaped) {
		sentences = append(sentences, "A shaper adds a link's delay and bandwidth each way, with no loss and no slow start.")
	}
	if slices.Contains(g.links, runfile.Real) {
		sentences = append(sentences, "The link real is the network to a running server. That picks its own seeds, and "+
			timeMethod+" plans on the measured round trip, so another run's bytes will differ.")
	}
	if slices.ContainsFunc(g.Cells, func(c runfile.Cell) bool { return c.Peer == runfile.Wasm }) {
		sentences = append(sentences, "A browser's latency begins when the module first reads its keys, and includes sorting out the records. "+
			"Each session has a new instance, whose cold code adds tens of milliseconds however small the sets are.")
	}
	return sentences
}

func (g *grid) describeMethods() []string {
	var sentences []string
	for _, info := range methods.Known() {
		ran := slices.ContainsFunc(g.Cells, func(c runfile.Cell) bool { return c.Method == info.Name })
		if ran && info.About != "" {
			sentences = append(sentences, info.About)
		}
	}
	return sentences
}

func (g *grid) linksTable() render.Table {
	show := func(figure float64, format func(float64) string) string {
		if figure == 0 {
			return dash
		}
		return format(figure)
	}
	table := render.Table{Caption: "The links, and their calibration", TextColumns: 1, Head: []string{"Link", "Round trip", "Measured", "Mbit/s", "Measured"}}
	for _, l := range g.Links {
		table.Rows = append(table.Rows, []string{
			l.Name,
			show(l.RoundTripMs, duration), show(l.MeasuredRoundTripMs, duration),
			show(l.BitsPerSecond/1e6, rough), show(l.MeasuredBitsPerSecond/1e6, rough),
		})
	}
	return table
}
