package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// barRowsMax is the most methods in each half of the opening picture.
const barRowsMax = 8

// opening answers three questions: how much less does setmeet send, how much faster is it,
// and which flags suit a link. It uses no name that it does not explain.
func (g *grid) opening() render.Section {
	if len(g.Cells) == 0 {
		return render.Section{}
	}
	link, workloads := g.headlineLink()
	workload := g.headlineWorkload(workloads)
	section := render.Section{
		Text: []string{"setmeet finds the keys that two machines share. Here it is held against baselines, which are other ways to do the same job."},
		Bars: g.bars(workload, link),
	}
	if !slices.ContainsFunc(g.Cells, func(c runfile.Cell) bool { return !isOurs(&c) }) {
		section.Text = []string{"setmeet finds the keys that two machines share. This run has no baseline, which is another way to do the same job."}
	}
	if len(workloads) > 2 {
		section.Notes = []string{fmt.Sprintf("A workload is a pair of sets. Of the %d, the picture shows the middle one by setmeet's saving in bytes, named %s.", len(workloads), clip(workload.Name))}
	}
	if advice := g.adviceTable(link); advice.Rows != nil {
		section.Tables = []render.Table{advice}
		section.Notes = append(section.Notes, "The table gives the median over the pairs of sets that ran on the link, each against the baseline that is best on it. "+
			"A difference that noise could explain is a tie.")
	}
	if slices.ContainsFunc(g.columns, func(column string) bool { return strings.HasPrefix(showTime(g.at(workload.Name, column, link)), "~") }) {
		section.Notes = append(section.Notes, "A ~ marks a time that is noisy, or has few trials.")
	}
	section.Notes = append(section.Notes, g.cautions()...)
	return section
}

// headlineLink returns the link of the opening picture, and the workloads that ran on it.
// It is the link from which forBytes quotes, so that the picture agrees with the tables.
func (g *grid) headlineLink() (string, []runfile.Workload) {
	for _, workloads := range [][]runfile.Workload{g.mainWorkloads(), g.Workloads} {
		for _, link := range append([]string{quotedLink}, g.links...) {
			if ran := g.ranOn(link, workloads); ran != nil {
				return link, ran
			}
		}
	}
	first := g.Cells[0]
	return first.Link, []runfile.Workload{{Name: first.Workload}}
}

// headlineWorkload picks the middle one by setmeet's saving in bytes, and so neither its best nor its worst.
func (g *grid) headlineWorkload(workloads []runfile.Workload) runfile.Workload {
	ours := cellFinder(g.forBytes).column(g.fewestBytesMethod())
	matchups := newContest(bytesUsed, workloads, ours, g.bestRivals(bytesUsed, g.forBytes)).matchups
	if matchups == nil {
		return workloads[0]
	}
	return g.workloadsByName[matchups[(len(matchups)-1)/2].workload]
}

// bars shows the bytes and the time of each method on one workload.
func (g *grid) bars(w runfile.Workload, link string) *render.Bars {
	ours := render.BarGroup{Name: "setmeet"}
	baselines := render.BarGroup{Name: "Baselines", Hatched: true}
	for _, column := range g.columns {
		timed := g.at(w.Name, column, link)
		if timed == nil {
			continue
		}
		bytes := bytesUsed.median(g.forBytes(w.Name, column))
		row := render.BarRow{Name: clip(column), Note: g.briefOf(timed), Bars: []render.Bar{
			{Value: bytes, Text: byteSize(bytes)},
			{Value: latency.median(timed), Text: showTime(timed)},
		}}
		if isOurs(timed) {
			ours.Rows = append(ours.Rows, row)
		} else {
			baselines.Rows = append(baselines.Rows, row)
		}
	}
	return &render.Bars{
		Title:    fmt.Sprintf("Two sets of %s, over %s", describeSets(w), g.describeLinkInFull(link)),
		Measures: []string{"Bytes, both ways", "Time"},
		Groups:   barGroups(ours, baselines),
	}
}

// barGroups drops the groups that are empty, and cuts those that are too long for a picture.
func barGroups(groups ...render.BarGroup) []render.BarGroup {
	for i, group := range groups {
		if len(group.Rows) > barRowsMax {
			groups[i].Name += fmt.Sprintf(", the first %d of %d", barRowsMax, len(group.Rows))
			groups[i].Rows = group.Rows[:barRowsMax]
		}
	}
	return slices.DeleteFunc(groups, func(group render.BarGroup) bool { return group.Rows == nil })
}

// showTime marks a latency that is not to be trusted as roughly so much.
func showTime(c *runfile.Cell) string {
	if c != nil && latencyWarning(c) != "" && latency.median(c) > 0 {
		return "~" + latency.show(c)
	}
	return latency.show(c)
}

// describeLink says what a link's name stands for.
func (g *grid) describeLink(name string) string {
	link := g.linksByName[name]
	switch {
	case link.Shaped():
		return fmt.Sprintf("%s/s, %s ms round trip", rate(link.BitsPerSecond, " "), decimal(link.RoundTripMs, 3))
	case name == runfile.Loopback.Name:
		return "within one machine"
	case name == runfile.Real:
		return "the network to a server"
	}
	return ""
}

func (g *grid) describeLinkInFull(name string) string {
	if about := g.describeLink(name); about != "" {
		return "the link " + clip(name) + " (" + about + ")"
	}
	return "the link " + clip(name)
}
