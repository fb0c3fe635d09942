package report

import (
	"slices"
	"strings"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/stats"
)

var (
	bytesAxis   = render.Axis{Label: "bytes", Log: true}
	latencyAxis = render.Axis{Label: "milliseconds", Log: true}
)

// chartsMax is the most charts of one kind. The tables have every figure.
const chartsMax = 4

// grey is the place of that colour in the charts' palette.
const grey = 7

// series returns a line for each column that has any cells. cellAt returns the
// column's cell to plot at xs[i], or nil.
func (g *grid) series(m metric, xs []float64, cellAt func(i int, column string) *runfile.Cell) []render.Series {
	var all []render.Series
	for color, column := range g.columns {
		series := render.Series{Name: clip(column), Color: color, Joined: true, Hollow: !isOurs(g.firstCells[column])}
		for i, x := range xs {
			if c := cellAt(i, column); c != nil {
				series.Points = append(series.Points, render.EstimateAt(x, stats.Median(m.values(c))))
			}
		}
		if len(series.Points) > 0 {
			all = append(all, series)
		}
	}
	return all
}

// A sweepChart says how to plot one kind of sweep.
type sweepChart struct {
	kind    string
	against string // It names in the title what varies.
	axis    render.Axis
	x       func(runfile.Workload) float64
}

var (
	overlapSweep = sweepChart{
		kind: "overlap", against: "overlap", axis: render.Axis{Label: "keys in common, %"},
		x: func(w runfile.Workload) float64 { return 100 * float64(w.Common) / float64(max(w.Mine, 1)) },
	}
	sizeSweep = sweepChart{
		kind: "size", against: "size", axis: render.Axis{Label: "keys on each side", Log: true},
		x: func(w runfile.Workload) float64 { return float64(w.Mine) },
	}
	keySweep = sweepChart{
		kind: "key", against: "the length of a key", axis: render.Axis{Label: "bytes in a key", Log: true},
		x: func(w runfile.Workload) float64 { return w.KeyBytes },
	}
)

func (g *grid) overlapCharts() []render.Chart { return g.sweepCharts(overlapSweep) }

func (g *grid) growthCharts() []render.Chart {
	return slices.Concat(g.sweepCharts(sizeSweep), g.sweepCharts(keySweep))
}

// sweepGroups returns a sweep's workloads. Merged runs may have swept sets of several
// sizes, and each size is then a group of its own.
func (g *grid) sweepGroups(kind string) [][]runfile.Workload {
	var groups [][]runfile.Workload
	for _, w := range g.Workloads {
		if w.Sweep != kind {
			continue
		}
		at := slices.IndexFunc(groups, func(group []runfile.Workload) bool { return kind == sizeSweep.kind || group[0].Mine == w.Mine })
		if at < 0 {
			groups = append(groups, []runfile.Workload{w})
		} else {
			groups[at] = append(groups[at], w)
		}
	}
	return groups
}

// sweepCharts returns a chart of bytes and one of latency for each group of a sweep,
// on the first link that the group ran on.
func (g *grid) sweepCharts(sweep sweepChart) []render.Chart {
	var charts []render.Chart
	groups := g.sweepGroups(sweep.kind)
	for _, group := range groups[:min(len(groups), chartsMax)] {
		first := slices.IndexFunc(g.Cells, func(c runfile.Cell) bool { return c.Workload == group[0].Name })
		if first < 0 {
			continue
		}
		link := g.Cells[first].Link
		against := sweep.against + ", for two sets of " + whole(float64(group[0].Mine)) + " keys"
		if sweep.kind == sizeSweep.kind {
			against = sweep.against + ", with 99% in common"
		}
		xs := stats.Of(group, func(w runfile.Workload) float64 { return bounded(sweep.x(w)) })
		cellAt := func(i int, column string) *runfile.Cell { return g.at(group[i].Name, column, link) }
		limit := render.Series{Name: "the limit", Color: grey, Predicted: true}
		for i, w := range group {
			limit.Points = append(limit.Points, render.Point{X: xs[i], Y: bounded(w.Limit())})
		}
		charts = append(charts,
			render.Chart{Title: "Bytes against " + against, X: sweep.axis, Y: bytesAxis, Series: append(g.series(bytesUsed, xs, cellAt), limit)},
			render.Chart{Title: "Latency on " + link + " against " + against, X: sweep.axis, Y: latencyAxis, Series: g.series(latency, xs, cellAt)})
	}
	return charts
}

// linkCharts plots a few of the workloads that ran on several links. The tables have them all.
func (g *grid) linkCharts() []render.Chart {
	axis := render.Axis{Label: "link", Ticks: map[float64]string{}}
	var xs []float64
	for i, link := range g.links {
		xs = append(xs, float64(i))
		// A link that is given by its figures has them on two lines, so that its neighbours have room.
		axis.Ticks[float64(i)] = strings.Replace(clip(link), ",", "\n", 1)
	}
	var names []string
	for _, w := range g.mainWorkloads() {
		if g.countLinks(w.Name) > 1 {
			names = append(names, w.Name)
		}
	}
	var charts []render.Chart
	stride := (len(names) + chartsMax - 1) / chartsMax
	for at := 0; at < len(names); at += stride {
		cellAt := func(i int, column string) *runfile.Cell { return g.at(names[at], column, g.links[i]) }
		charts = append(charts, render.Chart{Title: "Latency by link: " + names[at], X: axis, Y: latencyAxis, Series: g.series(latency, xs, cellAt)})
	}
	return charts
}

func (g *grid) countLinks(workload string) int {
	count := 0
	for _, link := range g.links {
		if g.workloadsOn[[2]string{workload, link}] {
			count++
		}
	}
	return count
}
