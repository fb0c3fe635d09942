package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// A lockInfo is what a report knows of a lock from its name. The run's notes say more.
type lockInfo struct {
	ours  bool
	brief string
}

var lockInfos = map[string]lockInfo{
	"direct":       {ours: true, brief: "with links between the peers"},
	"relay":        {ours: true, brief: "through the server"},
	"ask-everyone": {brief: "asks every other peer"},
	"central":      {brief: "asks a coordinator"},
}

func lockInfoOf(method string) lockInfo {
	name, _, _ := strings.Cut(method, runMark)
	return lockInfos[name]
}

// opening shows the locks side by side on the busiest workload.
func (g *lockGrid) opening() render.Section {
	if len(g.workloads) == 0 {
		return render.Section{}
	}
	w := cmp.Or(g.largest(runfile.Saturated), g.largest(runfile.Medium), g.largest(runfile.Light), g.workloads[0])
	ours := render.BarGroup{Name: "setmeet"}
	baselines := render.BarGroup{Name: "Baselines", Hatched: true}
	for _, method := range g.methods {
		c := g.at(w, method)
		if c == nil {
			continue
		}
		info := lockInfoOf(method)
		row := render.BarRow{Name: clip(method), Note: info.brief, Bars: []render.Bar{
			{Value: handOvers.median(c), Text: handOvers.show(c)},
			{Value: lockMessages.median(c), Text: lockMessages.show(c)},
		}}
		if info.ours {
			ours.Rows = append(ours.Rows, row)
		} else {
			baselines.Rows = append(baselines.Rows, row)
		}
	}
	return render.Section{
		Text: []string{"Peers take turns to hold a lock. An entry is one turn, and a hand-over is an entry by another peer than the one before. " +
			"Baselines are other ways to do the same job."},
		Bars: &render.Bars{
			Title:    fmt.Sprintf("%s, under a %s load", english.Plural(w.Peers, "peer", ""), clip(w.Load)),
			Measures: []string{handOvers.title, lockMessages.title},
			Groups:   barGroups(ours, baselines),
		},
	}
}

func (g *lockGrid) methodsTable() render.Table {
	table := newMethodsTable()
	for _, method := range g.methods {
		info := lockInfoOf(method)
		table.Rows = append(table.Rows, []string{clip(method), whose(info.ours), cmp.Or(noteOn(g.Run, method), info.brief, dash)})
	}
	return table
}
