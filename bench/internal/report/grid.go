package report

import (
	"slices"
	"strings"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// These are the names of the methods that a report singles out by their roles.
var (
	timeMethod  = methods.NameOf(methods.ForTime)
	bytesMethod = methods.NameOf(methods.ForBytes)
	naiveMethod = methods.NameOf(methods.Naive)
)

// quotedLink is where a report quotes a figure that depends on the link, if that was run.
const quotedLink = "wan"

// A grid finds the cells of a run of intersections. Its columns are those of the
// report's tables: one for each method, and one more for each that ran in a browser.
type grid struct {
	*runfile.Run
	cells map[position]*runfile.Cell
	// The columns and links are in order of appearance, but setmeet's columns come first.
	columns, links []string
	// firstCells has a cell of each column, which tells its method and peer.
	firstCells map[string]*runfile.Cell
	// workloadsOn has the pairs of a workload and a link that have any cell.
	workloadsOn map[[2]string]bool

	workloadsByName map[string]runfile.Workload
	linksByName     map[string]runfile.Link
}

type position struct{ workload, column, link string }

func columnOf(id runfile.CellID) string {
	if id.Peer == runfile.Native {
		return id.Method
	}
	return id.Method + " (" + id.Peer + ")"
}

func gridOf(r *runfile.Run) *grid {
	g := &grid{
		Run:             r,
		cells:           make(map[position]*runfile.Cell, len(r.Cells)),
		firstCells:      map[string]*runfile.Cell{},
		workloadsOn:     map[[2]string]bool{},
		workloadsByName: map[string]runfile.Workload{},
		linksByName:     map[string]runfile.Link{},
	}
	for _, w := range slices.Backward(r.Workloads) {
		g.workloadsByName[w.Name] = w
	}
	for _, link := range r.Links {
		g.addLink(link)
	}
	var baselines []string
	for i, c := range r.Cells {
		column := columnOf(c.CellID)
		g.cells[position{c.Workload, column, c.Link}] = &r.Cells[i]
		g.workloadsOn[[2]string{c.Workload, c.Link}] = true
		g.addLink(runfile.Link{Name: c.Link})
		if g.firstCells[column] != nil {
			continue
		}
		g.firstCells[column] = &r.Cells[i]
		if isOurs(&c) {
			g.columns = append(g.columns, column)
		} else {
			baselines = append(baselines, column)
		}
	}
	g.columns = append(g.columns, baselines...)
	return g
}

// addLink adds a link unless the grid has one of that name.
func (g *grid) addLink(link runfile.Link) {
	if _, known := g.linksByName[link.Name]; !known {
		g.linksByName[link.Name] = link
		g.links = append(g.links, link.Name)
	}
}

// conditions are what the names of a cell's workload and link stand for in one run.
type conditions struct {
	workload                   runfile.Workload
	roundTripMs, bitsPerSecond float64
}

func (g *grid) conditionsOf(id runfile.CellID) conditions {
	c := conditions{workload: g.workloadsByName[id.Workload]}
	if link := g.linksByName[id.Link]; link.Shaped() {
		c.roundTripMs = link.RoundTripMs
		c.bitsPerSecond = link.BitsPerSecond
	}
	return c
}

// appendNew appends a value unless the list has it.
func appendNew[T comparable](list []T, value T) []T {
	if slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}

// at returns a cell, or nil if the run has none there.
func (g *grid) at(workload, column, link string) *runfile.Cell {
	return g.cells[position{workload, column, link}]
}

// A cellFinder picks one link's cell for a workload and a column, or returns nil.
type cellFinder func(workload, column string) *runfile.Cell

func (g *grid) onLink(link string) cellFinder {
	return func(workload, column string) *runfile.Cell { return g.at(workload, column, link) }
}

// forBytes is the cellFinder for quoting bytes. It picks the link with the most
// trials, but prefers quotedLink for a method whose bytes depend on the link.
func (g *grid) forBytes(workload, column string) *runfile.Cell {
	var best *runfile.Cell
	for _, link := range append([]string{quotedLink}, g.links...) {
		c := g.at(workload, column, link)
		if c == nil {
			continue
		}
		if best == nil || !plansForLink(c) && len(c.Samples) > len(best.Samples) {
			best = c
		}
	}
	return best
}

// mainWorkloads leaves out the sweeps, unless they are all there is.
func (g *grid) mainWorkloads() []runfile.Workload {
	var main []runfile.Workload
	for _, w := range g.Workloads {
		if w.Sweep == "" {
			main = append(main, w)
		}
	}
	if main == nil {
		return g.Workloads
	}
	return main
}

// sweepWorkloads returns those that mainWorkloads leaves out.
func (g *grid) sweepWorkloads() []runfile.Workload {
	if len(g.mainWorkloads()) == len(g.Workloads) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(g.Workloads), func(w runfile.Workload) bool { return w.Sweep == "" })
}

// ranOn returns those of the workloads that have a cell on the link.
func (g *grid) ranOn(link string, workloads []runfile.Workload) []runfile.Workload {
	var ran []runfile.Workload
	for _, w := range workloads {
		if g.workloadsOn[[2]string{w.Name, link}] {
			ran = append(ran, w)
		}
	}
	return ran
}

// fewestBytesMethod returns the method of setmeet's whose bytes the report quotes.
func (g *grid) fewestBytesMethod() string {
	if g.firstCells[bytesMethod] != nil {
		return bytesMethod
	}
	return timeMethod
}

// bestRival returns the rival's cell with the least of a metric on a workload, or nil.
func (g *grid) bestRival(m metric, workload string, find cellFinder) *runfile.Cell {
	var best *runfile.Cell
	for _, column := range g.columns {
		c := find(workload, column)
		if c == nil || !isRival(c) {
			continue
		}
		if best == nil || m.median(c) < m.median(best) {
			best = c
		}
	}
	return best
}

func plansForLink(c *runfile.Cell) bool { return infoOf(c).Role == methods.ForTime }

func isOurs(c *runfile.Cell) bool { return !infoOf(c).Role.IsRival() }

// isRival reports whether setmeet's methods are judged against the cell. One that
// Merge has marked is a repeat or from another machine, and so is no fair rival.
func isRival(c *runfile.Cell) bool {
	return !isOurs(c) && c.Peer == runfile.Native && !strings.Contains(c.Method, runMark)
}
