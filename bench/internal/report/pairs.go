package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// A pair is one cell in two runs.
type pair struct{ before, after runfile.Cell }

// A matching sorts the cells of two runs by whether the other run has them too.
type matching struct {
	pairs []pair
	// unlike lists the cells whose names are in both runs, but stand for other sets or another link.
	unlike []runfile.CellID
	// missing lists the cells that only the first run has.
	missing []runfile.CellID
	// added counts the cells that only the second run has.
	added int
}

func match(before, after *runfile.Run) matching {
	var m matching
	first := gridOf(before)
	second := gridOf(after)
	for _, old := range before.Cells {
		c := second.at(old.Workload, columnOf(old.CellID), old.Link)
		switch {
		case c == nil:
			m.missing = append(m.missing, old.CellID)
		case first.conditionsOf(old.CellID) != second.conditionsOf(old.CellID):
			m.unlike = append(m.unlike, old.CellID)
		default:
			m.pairs = append(m.pairs, pair{before: old, after: *c})
		}
	}
	m.added = max(0, len(after.Cells)-len(m.pairs)-len(m.unlike))
	return m
}

func cellName(id runfile.CellID) string {
	return strconv.Quote(columnOf(id) + " on " + id.Link + " for " + id.Workload)
}

// CheckComplete refuses a second run that lacks any cell of the first.
func CheckComplete(before, after *runfile.Run) error {
	m := match(before, after)
	lacking := slices.Concat(m.missing, m.unlike)
	if lacking != nil {
		return fmt.Errorf("the second lacks %s of the first, such as %s", english.Plural(len(lacking), "cell", ""), cellName(lacking[0]))
	}
	return nil
}

// varies reports whether one seed can give two figures. A real server picks its own
// seeds, and a browser plans on the round trip that it measures.
func (p pair) varies(m metric) bool {
	return m.noisy || p.after.Link == runfile.Real || p.after.Peer == runfile.Wasm && plansForLink(&p.after)
}

// trials returns how many trials both cells have.
func (p pair) trials() int { return min(len(p.before.Samples), len(p.after.Samples)) }

// medians returns a metric's median in each run. One that does not vary is taken from
// the trials that both cells have, since those had the same seeds.
func (p pair) medians(m metric) (from, to float64) {
	if !p.varies(m) {
		trials := p.trials()
		p.before.Samples = p.before.Samples[:trials]
		p.after.Samples = p.after.Samples[:trials]
	}
	return m.median(&p.before), m.median(&p.after)
}
