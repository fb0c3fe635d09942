package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// subjectsSection defines the names that the rest of the report uses.
func (g *grid) subjectsSection() render.Section {
	section := render.Section{Heading: "What was measured", Tables: []render.Table{g.methodsTable(), g.workloadsTable()}}
	if g.sweepWorkloads() != nil {
		section.Notes = []string{"The run also has sweeps: series of workloads in which only the overlap, the size of the sets or the length of a key varies. " +
			"The charts show them, and the summaries leave them out unless they say otherwise."}
	}
	return section
}

// whose says whether a method is setmeet's.
func whose(ours bool) string {
	if ours {
		return "setmeet"
	}
	return "baseline"
}

func newMethodsTable() render.Table {
	return render.Table{Caption: "The methods", Cards: true, TextColumns: 3, Head: []string{"Method", "Whose", "What it does"}}
}

func (g *grid) methodsTable() render.Table {
	table := newMethodsTable()
	for _, column := range g.columns {
		c := g.firstCells[column]
		about := cmp.Or(infoOf(c).About, noteOn(g.Run, c.Method), g.briefOf(c))
		if column != infoOf(c).Name {
			about = g.briefOf(c)
		}
		table.Rows = append(table.Rows, []string{clip(column), whose(isOurs(c)), about})
	}
	return table
}

// noteOn returns the run's note that describes a method, or nothing.
func noteOn(r *runfile.Run, method string) string {
	for _, note := range r.Notes {
		if strings.HasPrefix(note, method+" is ") {
			return note
		}
	}
	return ""
}

// otherNotes returns the run's notes that a table of its methods does not show.
func otherNotes(r *runfile.Run, methods render.Table) []string {
	shown := map[string]bool{}
	for _, row := range methods.Rows {
		shown[row[len(row)-1]] = true
	}
	return slices.DeleteFunc(slices.Clone(r.Notes), func(note string) bool { return shown[note] })
}

func infoOf(c *runfile.Cell) methods.Info {
	name, _, _ := strings.Cut(c.Method, runMark)
	info, _ := methods.Lookup(name)
	return info
}

// briefOf says in a few words what a cell's method does.
func (g *grid) briefOf(c *runfile.Cell) string {
	info := infoOf(c)
	brief := cmp.Or(info.Brief, "another project's method")
	if slices.Contains(g.External, info.Name) {
		brief = "an external program"
	}
	if c.Peer == runfile.Wasm {
		brief += ", in a browser"
	}
	if strings.Contains(c.Method, runMark) {
		brief += ", in another run"
	}
	return brief
}

func (g *grid) workloadsTable() render.Table {
	table := render.Table{Caption: "The workloads, in keys", TextColumns: 1, Head: []string{"Workload", "Mine", "Theirs", "Shared", "Bytes in a key"}}
	for _, w := range g.mainWorkloads() {
		table.Add("%s\t%s\t%s\t%s\t%s", clip(w.Name), whole(float64(w.Mine)), whole(float64(w.Theirs)), whole(float64(w.Common)), decimal(w.KeyBytes, 1))
	}
	return table
}
