package report

import (
	"slices"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/stats"
)

var (
	bytesAxis   = render.Axis{Label: "bytes", Log: true}
	latencyAxis = render.Axis{Label: "milliseconds", Log: true}
)

// chart has a series for each entrant, over the places that cell knows.
func (g *grid) chart(c render.Chart, m metric, xs []float64, cell func(place int, entrant string) *runfile.Cell) render.Chart {
	for color, entrant := range g.entrants {
		s := render.Series{Name: entrant, Color: color, Joined: true}
		for place, x := range xs {
			if found := cell(place, entrant); found != nil {
				e := stats.Median(m.values(found))
				s.Points = append(s.Points, render.Point{X: x, Y: e.Value, Low: e.Low, High: e.High})
			}
		}
		if len(s.Points) > 0 {
			c.Series = append(c.Series, s)
		}
	}
	return c
}

// sweep has a sweep's workloads. Merged runs may have swept sets of several sizes,
// and each size is then apart.
func (g *grid) sweep(kind string) (groups [][]runfile.Workload) {
	for _, w := range g.Workloads {
		if w.Sweep != kind {
			continue
		}
		at := slices.IndexFunc(groups, func(ws []runfile.Workload) bool { return kind == "size" || ws[0].Mine == w.Mine })
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], w)
	}
	return groups
}

func (g *grid) sweepCharts(kind, against string, x render.Axis, place func(runfile.Workload) float64) (charts []render.Chart) {
	for _, ws := range g.sweep(kind) {
		sets := ", for two sets of " + whole(float64(ws[0].Mine)) + " keys"
		if kind == "size" {
			sets = ", with 99% in common"
		}
		charts = append(charts, g.bytesAndLatency(ws, against+sets, x, place)...)
	}
	return charts
}

func (g *grid) bytesAndLatency(ws []runfile.Workload, against string, x render.Axis, place func(runfile.Workload) float64) []render.Chart {
	at := slices.IndexFunc(g.Cells, func(c runfile.Cell) bool { return c.Workload == ws[0].Name })
	if at < 0 {
		return nil
	}
	link, xs := g.Cells[at].Link, stats.Of(ws, place)
	onLink := func(i int, entrant string) *runfile.Cell { return g.at(ws[i].Name, entrant, link) }
	bytes := g.chart(render.Chart{Title: "Bytes against " + against, X: x, Y: bytesAxis}, bytesUsed, xs, onLink)
	limit := render.Series{Name: "the limit", Color: 7, Predicted: true}
	for i, w := range ws {
		limit.Points = append(limit.Points, render.Point{X: xs[i], Y: w.Limit()})
	}
	bytes.Series = append(bytes.Series, limit)
	return []render.Chart{bytes, g.chart(render.Chart{Title: "Latency on " + link + " against " + against, X: x, Y: latencyAxis}, latency, xs, onLink)}
}

func (g *grid) overlapCharts() []render.Chart {
	return g.sweepCharts("overlap", "overlap", render.Axis{Label: "keys in common, %"}, func(w runfile.Workload) float64 { return 100 * float64(w.Common) / float64(max(w.Mine, 1)) })
}

func (g *grid) growthCharts() []render.Chart {
	return slices.Concat(
		g.sweepCharts("size", "size", render.Axis{Label: "keys on each side", Log: true}, func(w runfile.Workload) float64 { return float64(w.Mine) }),
		g.sweepCharts("key", "the length of a key", render.Axis{Label: "bytes in a key", Log: true}, func(w runfile.Workload) float64 { return w.KeyBytes }))
}

// byName is for a chart whose places are names.
func byName(label string, names []string) (render.Axis, []float64) {
	axis, xs := render.Axis{Label: label, Ticks: map[float64]string{}}, make([]float64, len(names))
	for i, name := range names {
		xs[i], axis.Ticks[float64(i)] = float64(i), name
	}
	return axis, xs
}

// linkCharts are of a few workloads that ran on several links. The tables have them all.
func (g *grid) linkCharts() (charts []render.Chart) {
	axis, xs := byName("link", g.links)
	main := slices.DeleteFunc(slices.Clone(g.main()), func(w runfile.Workload) bool {
		links := map[string]bool{}
		for _, c := range g.Cells {
			if c.Workload == w.Name {
				links[c.Link] = true
			}
		}
		return len(links) < 2
	})
	for i := 0; i < len(main); i += (len(main) + 3) / 4 {
		charts = append(charts, g.chart(render.Chart{Title: "Latency by link: " + main[i].Name, X: axis, Y: latencyAxis}, latency, xs,
			func(place int, entrant string) *runfile.Cell { return g.at(main[i].Name, entrant, g.links[place]) }))
	}
	return charts
}
