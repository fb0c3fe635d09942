package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/stats"
)

// Document returns a run's report: a picture and a table, then its terms, conclusions, charts, tables and method.
func Document(r *runfile.Run) *render.Document {
	if r.Kind == runfile.Lock {
		return lockDocument(r)
	}
	g := gridOf(r)
	sections := []render.Section{g.subjectsSection(), {Heading: "Wins, ties and losses", Items: g.findings()}, g.bytesSection(), g.latencySection()}
	if charts := g.growthCharts(); charts != nil {
		sections = append(sections, render.Section{Heading: "Growth", Charts: charts})
	}
	sections = append(sections, g.methodSection(), g.everyCellSection())
	return &render.Document{Title: cmp.Or(r.Label, "Set intersection, measured"), Opening: g.opening(), Sections: sections}
}

func (g *grid) bytesSection() render.Section {
	workloads := g.mainWorkloads()
	table := g.contestTable(bytesUsed, g.fewestBytesMethod(), workloads, g.forBytes, bytesUsed.show)
	table.Head = append(table.Head, "Limit")
	table.Groups = append(table.Groups, render.Group{Name: "Reference", Columns: 1})
	for i, w := range workloads {
		table.Rows[i] = append(table.Rows[i], whole(w.Limit()))
	}
	text := "Protocol bytes in both directions, the median of the trials. Those of " + timeMethod + " are from the link " + quotedLink + ", where that was run. " +
		"The limit is a reference for any method with unlimited rounds, not a proven bound."
	return render.Section{Heading: "Bytes", Text: []string{text}, Charts: g.overlapCharts(), Tables: []render.Table{table}}
}

func (g *grid) latencySection() render.Section {
	text := "The median, from when the client holds the server's hello until it knows which of its keys are shared. " +
		"Its keys are in memory and not yet hashed; the server's set is stored. " +
		"Two times tie if they are within 5%, or if a rank test does not tell them apart. A † marks a time that is too noisy, or has too few trials, to trust."
	section := render.Section{Heading: "Latency", Text: []string{text}, Charts: g.linkCharts()}
	if slices.ContainsFunc(g.Cells, func(c runfile.Cell) bool { return dialLatency.median(&c) > 0 }) {
		section.Text[0] += " The time from the dial adds the handshakes, and is what a user waits."
	}
	for _, link := range slices.Backward(g.links) {
		workloads := g.ranOn(link, g.mainWorkloads())
		if workloads == nil {
			continue
		}
		table := g.contestTable(latency, timeMethod, workloads, g.onLink(link), showLatency)
		table.Caption = "On " + clip(link)
		addDialColumn(&table, workloads, g.onLink(link).column(timeMethod))
		section.Tables = append(section.Tables, table)
	}
	return section
}

// contestTable has a row for each workload, and a column for each method that ran on any. The
// outcome for one of setmeet's methods comes first, so that a narrow screen shows it.
func (g *grid) contestTable(m metric, method string, workloads []runfile.Workload, find cellFinder, show func(*runfile.Cell) string) render.Table {
	columns := slices.DeleteFunc(slices.Clone(g.columns), func(column string) bool {
		return !slices.ContainsFunc(workloads, func(w runfile.Workload) bool { return find(w.Name, column) != nil })
	})
	rivals := g.bestRivals(m, find)
	contested := newContest(m, workloads, find.column(method), rivals).matchups != nil
	table := render.Table{TextColumns: 1, Head: []string{"Workload"}}
	if contested {
		table.Head = append(table.Head, method+" against the best baseline")
	}
	table.Groups = append([]render.Group{{Columns: len(table.Head)}}, g.groupsOf(columns)...)
	for _, column := range columns {
		table.Head = append(table.Head, clip(column))
	}
	for _, w := range workloads {
		row := []string{clip(w.Name)}
		rival := rivals(w.Name)
		if contested {
			outcome, tone := m.describeAdvantage(m.advantage(find(w.Name, method), rival))
			table.Decorate(len(row), render.Decoration{Tone: tone})
			row = append(row, outcome)
		}
		for _, column := range columns {
			c := find(w.Name, column)
			if contested && c != nil && (column == method || c == rival) {
				table.Decorate(len(row), render.Decoration{Tone: render.Strong})
			}
			row = append(row, show(c))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// groupsOf tells setmeet's columns from the baselines', which follow them.
func (g *grid) groupsOf(columns []string) []render.Group {
	ours := render.Group{Name: "setmeet"}
	baselines := render.Group{Name: "Baselines"}
	for _, column := range columns {
		if isOurs(g.firstCells[column]) {
			ours.Columns++
		} else {
			baselines.Columns++
		}
	}
	return slices.DeleteFunc([]render.Group{ours, baselines}, func(group render.Group) bool { return group.Columns == 0 })
}

// addDialColumn adds the time from the dial to a table of the workloads, if that was measured.
func addDialColumn(table *render.Table, workloads []runfile.Workload, ours cellPicker) {
	if !slices.ContainsFunc(workloads, func(w runfile.Workload) bool { return dialLatency.show(ours(w.Name)) != dash }) {
		return
	}
	table.Head = append(table.Head, timeMethod+", from the dial")
	table.Groups = append(table.Groups, render.Group{Name: "setmeet", Columns: 1})
	for i, w := range workloads {
		table.Rows[i] = append(table.Rows[i], dialLatency.show(ours(w.Name)))
	}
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
	rows := map[string][][]string{}
	for _, c := range g.Cells {
		rows[c.Workload] = append(rows[c.Workload], cellRow(&c))
	}
	for _, w := range g.Workloads {
		table := render.Table{
			Rows: rows[w.Name],
			Caption: fmt.Sprintf("%s: %s and %s keys of %s bytes, %s in common",
				w.Name, whole(float64(w.Mine)), whole(float64(w.Theirs)), rough(w.KeyBytes), whole(float64(w.Common))),
			Head:        []string{"Method", "Link", "Trials", "Sent", "Received", "Framed", "Messages", "Rounds", "Latency", "Interval", "Spread", "p95", "From the dial", "CPU", "Memory"},
			TextColumns: 2,
			Folded:      len(g.Cells) > 30,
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
		dialLatency.show(c), cpu.show(c), memory.show(c),
	}
}

func (g *grid) methodSection() render.Section {
	text := []string{provenance(g.Run)}
	if sentences := g.describeSetUp(); sentences != nil {
		text = append(text, strings.Join(sentences, " "))
	}
	text = append(text, otherNotes(g.Run, g.methodsTable())...)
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
		sentences = append(sentences, "A shaper adds a link's delay and bandwidth each way, and loses nothing. It imitates links "+clip(describeLinkModel(g.LinkModel))+".")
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
