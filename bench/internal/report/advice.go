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

// loopbackBitsPerSecond is the bandwidth that a run without a link model told its client on loopback.
const loopbackBitsPerSecond = 10e9

// forBytesFlags make the command do what bytesMethod does.
const forBytesFlags = "--optimize bytes"

// An advice is one of setmeet's methods on one link, and the flags that give it.
type advice struct {
	link, method, flags string
	// occasion and about say to whom the advice applies.
	occasion, about string
}

// adviceTable has a row for each link, the slowest first, and one for whoever pays by the byte.
func (g *grid) adviceTable(headlineLink string) render.Table {
	table := render.Table{
		Caption: "Which flags to use, and what they gain", Cards: true,
		Head: []string{"Your link", "Flags", "Bytes, against the best baseline", "Time, against the best baseline", "Against sending every key"},
	}
	for _, link := range slices.Backward(g.links) {
		g.addAdvice(&table, g.fastestOn(link))
	}
	g.addAdvice(&table, advice{
		link: headlineLink, method: bytesMethod, flags: forBytesFlags,
		occasion: "any, to save bytes", about: "timed on " + clip(headlineLink),
	})
	if !slices.Contains(g.columns, naiveMethod) {
		table.Head = table.Head[:len(table.Head)-1]
		for i, row := range table.Rows {
			table.Rows[i] = row[:len(table.Head)]
		}
	}
	table.TextColumns = len(table.Head)
	return table
}

// fastestOn advises planning for time, unless the run shows that planning for bytes is faster.
func (g *grid) fastestOn(link string) advice {
	a := advice{link: link, method: timeMethod, flags: g.forTimeFlags(link), occasion: clip(link), about: g.describeLink(link)}
	find := g.onLink(link)
	if newContest(latency, g.Workloads, find.column(bytesMethod), find.column(timeMethod)).typical() > latency.tieFactor() {
		a.method = bytesMethod
		a.flags = forBytesFlags
	}
	return a
}

// forTimeFlags returns the flags that tell the command what the harness told timeMethod. That is
// nothing, since both plan from the round trip, but a run without a link model also gave the bandwidth.
func (g *grid) forTimeFlags(name string) string {
	link := g.linksByName[name]
	imitated := link.Shaped() || name == runfile.Loopback.Name
	if g.LinkModel != "" || !imitated {
		return ""
	}
	return "--bandwidth " + rate(cmp.Or(link.BitsPerSecond, loopbackBitsPerSecond), "")
}

// addAdvice adds a row, unless the method met no baseline on the link.
func (g *grid) addAdvice(table *render.Table, a advice) {
	find := g.onLink(a.link)
	timed := find.column(a.method)
	workloads := g.ranOn(a.link, g.mainWorkloads())
	if workloads == nil {
		workloads = g.ranOn(a.link, g.Workloads)
	}
	time := newContest(latency, workloads, timed, g.bestRivals(latency, find))
	if time.matchups == nil {
		return
	}
	// Only the bytes of timeMethod depend on the link, so any other's may come from another link.
	counted := cellFinder(g.forBytes).column(a.method)
	if a.method == timeMethod {
		counted = timed
	}
	bytes := newContest(bytesUsed, workloads, counted, g.bestRivals(bytesUsed, g.forBytes))
	naiveBytes := newContest(bytesUsed, workloads, counted, cellFinder(g.forBytes).column(naiveMethod))
	naiveTime := newContest(latency, workloads, timed, find.column(naiveMethod))

	var row []string
	add := func(text string, d render.Decoration) {
		table.Decorate(len(row), d)
		row = append(row, text)
	}
	add(a.occasion, render.Decoration{Note: a.about})
	add(cmp.Or(a.flags, "no flags"), render.Decoration{Code: a.flags != ""})
	add(bytes.summarize(bytesUsed))
	add(time.summarize(latency))
	add(summarizeNaive(naiveBytes, naiveTime))
	table.Rows = append(table.Rows, row)
}

// summarize returns a cell with the typical advantage, and the score.
func (c contest) summarize(m metric) (string, render.Decoration) {
	text, tone := m.describeAdvantage(c.typical())
	wins, ties, losses := c.split()
	var score []string
	count := func(n int, singular, plural string) {
		if n > 0 {
			score = append(score, english.Plural(n, singular, plural))
		}
	}
	count(len(wins), "win", "wins")
	count(len(ties), "tie", "ties")
	count(len(losses), "loss", "losses")
	count(len(c.leftOut), "without a baseline", "without a baseline")
	return text, render.Decoration{Tone: tone, Note: strings.Join(score, ", ")}
}

// summarizeNaive returns a cell with both advantages over the naive exchange.
func summarizeNaive(bytes, time contest) (string, render.Decoration) {
	bytesText, _ := bytesUsed.describeAdvantage(bytes.typical())
	timeText, _ := latency.describeAdvantage(time.typical())
	var d render.Decoration
	if time.leftOut != nil {
		d.Note = fmt.Sprintf("the time leaves out %s on which that was not run", english.Plural(len(time.leftOut), "workload", ""))
	}
	return bytesText + ", " + timeText, d
}
