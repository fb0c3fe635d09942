package report

import (
	"fmt"
	"slices"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// runMark and a run's number follow a name that Merge has had to tell apart.
const runMark = " #"

// Merge joins runs of one kind. Names that would collide are told apart by the
// run's number, and so are the methods of a run whose times are not comparable.
func Merge(runs ...*runfile.Run) *runfile.Run {
	merged := *runs[0]
	merged.Notes = nil
	merged.External = nil
	merged.Links = nil
	merged.Workloads = nil
	merged.Cells = nil
	merged.Locks = nil
	for i, r := range runs {
		mark := fmt.Sprint(runMark, i+1)
		names := mergeWorkloads(&merged, r, mark)
		mergeCells(&merged, r, mark, names)
		mergeLockCells(&merged, r, mark)
		for _, link := range r.Links {
			if !slices.ContainsFunc(merged.Links, func(l runfile.Link) bool { return l.Name == link.Name }) {
				merged.Links = append(merged.Links, link)
			}
		}
		for _, name := range r.External {
			merged.External = appendNew(merged.External, name)
		}
		merged.Notes = append(merged.Notes, r.Notes...)
		if i > 0 {
			merged.Notes = append(merged.Notes, fmt.Sprintf("Run%s is joined to it. %s", mark, provenance(r)))
		}
	}
	return &merged
}

// mergeWorkloads returns the name that each of r's workloads has in merged.
func mergeWorkloads(merged, r *runfile.Run, mark string) map[string]string {
	names := map[string]string{}
	for _, w := range r.Workloads {
		name := w.Name
		other, taken := merged.Workload(name)
		if taken && other == w {
			names[name] = name
			continue
		}
		if taken {
			w.Name += mark
		}
		names[name] = w.Name
		merged.Workloads = append(merged.Workloads, w)
	}
	return names
}

func mergeCells(merged, r *runfile.Run, mark string, workloadNames map[string]string) {
	taken := map[runfile.CellID]bool{}
	for _, c := range merged.Cells {
		taken[c.CellID] = true
	}
	cells := slices.Clone(r.Cells)
	needsMark := whyTimesDiffer(r, merged) != ""
	for i := range cells {
		cells[i].Workload = workloadNames[cells[i].Workload]
		needsMark = needsMark || taken[cells[i].CellID]
	}
	for _, c := range cells {
		if needsMark {
			c.Method += mark
		}
		merged.Cells = append(merged.Cells, c)
	}
}

func mergeLockCells(merged, r *runfile.Run, mark string) {
	earlier := lockGridOf(merged)
	needsMark := slices.ContainsFunc(r.Locks, func(c runfile.LockCell) bool { return earlier.at(c.LockWorkload, c.Method) != nil })
	for _, c := range r.Locks {
		if needsMark {
			c.Method += mark
		}
		merged.Locks = append(merged.Locks, c)
	}
}
