package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// These keep the page of a history small, however many runs it has. Its JSON has everything.
const (
	groupsMax       = 12
	trendRowsMax    = 1000
	runRowsMax      = 1000
	chartLinesMax   = 6
	unfoldedRowsMax = 24
)

// A trend is one figure of a history's points.
type trend struct {
	title  string
	axis   render.Axis
	format func(float64) string
	of     func(point) float64
}

// trendsOf returns the figures that a kind of run shows. The first two also get a chart.
func trendsOf(kind string) []trend {
	latencyOf := func(p point) float64 { return p.LatencyMs }
	messagesOf := func(p point) float64 { return p.Messages }
	if kind == runfile.Lock {
		return []trend{
			{handOvers.title, render.Axis{Label: "hand-overs a second", Log: true}, whole, func(p point) float64 { return p.HandOversPerSecond }},
			{title: meanWait.title, axis: latencyAxis, format: microseconds, of: latencyOf},
			{title: lockMessages.title, format: hundredths, of: messagesOf},
		}
	}
	return []trend{
		{title: "Bytes", axis: bytesAxis, format: whole, of: func(p point) float64 { return p.Bytes }},
		{title: "Latency", axis: latencyAxis, format: duration, of: latencyOf},
		{title: "From the dial", format: duration, of: func(p point) float64 { return p.DialLatencyMs }},
		{title: "Messages", format: whole, of: messagesOf},
	}
}

// points returns the places at which a series has the figure.
func (t trend) points(s *series) []render.Point {
	var points []render.Point
	for _, p := range s.Points {
		if t.of(p) > 0 {
			points = append(points, render.Point{X: float64(p.number), Y: t.of(p)})
		}
	}
	return points
}

// Document returns the history for people: a section for each setup, the latest first, and then the runs.
func (h *History) Document() *render.Document { return h.document(nil) }

// document also links each run to its files, unless filesOf is nil.
func (h *History) document(filesOf func(historyRun) []render.Link) *render.Document {
	d := &render.Document{Title: "History of the benchmarks"}
	if len(h.Runs) == 0 {
		d.Findings = append([]string{"There are no runs" + h.describeFilter() + "."}, h.describeLeftOut()...)
		return d
	}
	runs := map[group][]historyRun{}
	for _, r := range h.Runs {
		runs[r.group()] = append(runs[r.group()], r)
	}
	lines := map[group][]*series{}
	for _, s := range h.Series {
		lines[s.group()] = append(lines[s.group()], s)
	}
	rows := 0
	for _, r := range slices.Backward(h.Runs) {
		g := r.group()
		if lines[g] == nil || rows == trendRowsMax || len(d.Sections) == groupsMax {
			continue
		}
		shown := mostRecent(lines[g], trendRowsMax-rows)
		rows += len(shown)
		d.Sections = append(d.Sections, groupSection(g, runs[g], shown))
		delete(lines, g)
	}
	d.Sections = append(d.Sections, h.runsSection(filesOf))
	d.Findings = []string{
		fmt.Sprintf("%s%s, %s.", english.Plural(len(h.Runs), "run", ""), h.describeFilter(), describeDates(h.Runs)),
		"A line joins the medians of one cell, which is one method on one workload and link. Each machine, testbed and link model has lines of its own.",
	}
	d.Findings = append(d.Findings, h.describeLeftOut()...)
	if rows < len(h.Series) {
		d.Findings = append(d.Findings, fmt.Sprintf("This page has the latest %d of %d lines, and the JSON has all.", rows, len(h.Series)))
	}
	return d
}

// describeLeftOut keeps a part of the runs from passing for all of them.
func (h *History) describeLeftOut() (sentences []string) {
	if h.LeftOut.Older > 0 {
		sentences = append(sentences, fmt.Sprintf("A history holds only the runs that the server got last, so this one leaves out %s. "+
			"One of a single branch or testbed may reach further back.", english.Plural(h.LeftOut.Older, "older run", "")))
	}
	if h.LeftOut.Unreadable > 0 {
		sentences = append(sentences, fmt.Sprintf("It leaves out %s that the server cannot read.", english.Plural(h.LeftOut.Unreadable, "run", "")))
	}
	return sentences
}

func (f Filter) describeFilter() string {
	text := ""
	if f.Branch != "" {
		text += " of the branch " + clip(f.Branch)
	}
	if f.Testbed != "" {
		text += " on the testbed " + clip(f.Testbed)
	}
	return text
}

func describeDates(runs []historyRun) string {
	first := runs[0].day()
	last := runs[len(runs)-1].day()
	if first == last {
		return "on " + first
	}
	return "from " + first + " to " + last
}

func (r historyRun) day() string { return r.Started.UTC().Format("2006-01-02") }

func (s *series) lastRun() int { return s.Points[len(s.Points)-1].number }

// mostRecent returns at most n of a group's series, with those of the latest run first.
func mostRecent(lines []*series, n int) []*series {
	lines = slices.SortedStableFunc(slices.Values(lines), func(a, b *series) int { return cmp.Compare(b.lastRun(), a.lastRun()) })
	return lines[:min(n, len(lines))]
}

func groupSection(g group, runs []historyRun, lines []*series) render.Section {
	section := render.Section{Heading: clip(cmp.Or(g.Testbed, g.Machine))}
	text := fmt.Sprintf("%s %s, on %s", english.Plural(len(runs), "run", ""), describeDates(runs), clip(g.Machine))
	if g.kind == runfile.Lock {
		section.Heading += ": the lock"
	} else if g.LinkModel != runfile.TCPModel {
		section.Heading += ": links " + clip(describeLinkModel(g.LinkModel))
	}
	section.Text = []string{text + ". The tables give each cell's latest figure, and its change since the run before."}
	var columns []string
	byColumn := map[string][]*series{}
	for _, s := range lines {
		column := columnOf(s.CellID)
		columns = appendNew(columns, column)
		byColumn[column] = append(byColumn[column], s)
	}
	trends := trendsOf(g.kind)
	for _, t := range trends[:2] {
		chart := trendChart(t, runs, byColumn[columns[0]])
		if chart.Series != nil {
			section.Charts = append(section.Charts, chart)
		}
	}
	trends = slices.DeleteFunc(trends, func(t trend) bool {
		return !slices.ContainsFunc(lines, func(s *series) bool { return t.points(s) != nil })
	})
	for i, column := range columns {
		table := trendTable(trends, len(runs), byColumn[column])
		table.Caption = clip(column) + ": " + cellCount(len(table.Rows))
		table.Folded = len(lines) > unfoldedRowsMax && (i > 0 || len(table.Rows) > unfoldedRowsMax)
		section.Tables = append(section.Tables, table)
	}
	return section
}

// name tells a series from the others of its method.
func (s *series) name() string {
	if s.Kind == runfile.Lock {
		return clip(s.Workload)
	}
	return clip(s.Workload) + " on " + clip(s.Link)
}

// trendChart draws a few of one method's series, spread over those with the most points.
func trendChart(t trend, runs []historyRun, lines []*series) render.Chart {
	chart := render.Chart{Title: t.title + " of " + clip(columnOf(lines[0].CellID)), Y: t.axis}
	chart.X = render.Axis{Label: "runs, by their commits", Ticks: map[float64]string{}}
	for _, at := range []int{0, (len(runs) - 1) / 2, len(runs) - 1} {
		chart.X.Ticks[float64(at+1)] = fmt.Sprintf("%.7s", cmp.Or(runs[at].Commit, fmt.Sprint(at+1)))
	}
	longest := slices.MaxFunc(lines, func(a, b *series) int { return cmp.Compare(len(a.Points), len(b.Points)) })
	long := slices.DeleteFunc(slices.Clone(lines), func(s *series) bool { return 2*len(s.Points) < len(longest.Points) })
	for color, s := range spread(long, chartLinesMax) {
		if points := t.points(s); points != nil {
			chart.Series = append(chart.Series, render.Series{Name: s.name(), Color: color, Joined: true, Points: render.Thin(points)})
		}
	}
	if len(lines) > len(chart.Series) {
		chart.Title += fmt.Sprintf(", in %d of its %d cells", len(chart.Series), len(lines))
	}
	return chart
}

// spread returns at most n items, evenly spaced.
func spread[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	picked := make([]T, n)
	for i := range picked {
		picked[i] = items[i*len(items)/n]
	}
	return picked
}

// trendTable has a row for each series, with a small line beside each figure.
func trendTable(trends []trend, runs int, lines []*series) render.Table {
	table := render.Table{TextColumns: 1, Head: []string{"Cell"}}
	for _, t := range trends {
		table.Head = append(table.Head, t.title)
	}
	namesakes := map[string]int{}
	for _, s := range lines {
		namesakes[s.name()]++
	}
	for _, s := range lines {
		row := []string{s.name()}
		if namesakes[s.name()] > 1 {
			row[0] += ", " + describeSets(s.conditions.workload)
		}
		for _, t := range trends {
			points := t.points(s)
			if len(points) > 1 {
				table.Decorate(len(row), render.Decoration{Spark: &render.Spark{Width: float64(runs), Points: points}})
			}
			row = append(row, t.describeLatest(points))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func (t trend) describeLatest(points []render.Point) string {
	if points == nil {
		return dash
	}
	latest := points[len(points)-1].Y
	if len(points) == 1 || points[len(points)-2].Y == latest {
		return t.format(latest)
	}
	return t.format(latest) + " (" + growth(points[len(points)-2].Y, latest) + ")"
}

// runsSection lists the runs, the latest first, and leaves out the tags that none has.
func (h *History) runsSection(filesOf func(historyRun) []render.Link) render.Section {
	type column struct {
		head string
		of   func(historyRun) string
	}
	columns := slices.DeleteFunc([]column{
		{"Started, UTC", historyRun.date},
		{"Commit", func(r historyRun) string { return shortCommit(r.Commit) }},
		{"Branch", func(r historyRun) string { return r.Branch }},
		{"Testbed", func(r historyRun) string { return r.Testbed }},
		{"Label", func(r historyRun) string { return r.Label }},
		{"Measured", func(r historyRun) string {
			return cellCount(r.Cells) + strings.TrimSuffix(", "+r.Kind, ", "+runfile.Intersect)
		}},
	}, func(c column) bool {
		return !slices.ContainsFunc(h.Runs, func(r historyRun) bool { return c.of(r) != "" })
	})
	section := render.Section{Heading: "Runs"}
	table := render.Table{TextColumns: len(columns)}
	for _, c := range columns {
		table.Head = append(table.Head, c.head)
	}
	if filesOf != nil {
		table.Head = append(table.Head, "Files")
		table.TextColumns++
	}
	for _, r := range slices.Backward(h.Runs) {
		if len(table.Rows) == runRowsMax {
			section.Text = []string{fmt.Sprintf("These are the latest %d of %d.", runRowsMax, len(h.Runs))}
			break
		}
		table.Decorate(0, render.Decoration{Link: r.Report})
		var row []string
		for _, c := range columns {
			row = append(row, clip(c.of(r)))
		}
		if filesOf != nil {
			table.Decorate(len(row), render.Decoration{Links: filesOf(r)})
			row = append(row, "")
		}
		table.Rows = append(table.Rows, row)
	}
	section.Tables = []render.Table{table}
	return section
}
