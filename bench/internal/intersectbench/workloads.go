package intersectbench

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/internal/workload"
)

// A plannedWorkload is a workload and the links that it runs on.
type plannedWorkload struct {
	workload.Workload
	sweep string   // It names the sweep that the workload belongs to, if any.
	sets  []string // It names two sets to read in place of generated ones, or is nil.
	links []string
}

func (w plannedWorkload) runsOn(link runfile.Link) bool { return slices.Contains(w.links, link.Name) }

// Workloads returns the plan's workloads, with each sweep spelled out.
func (p *Plan) Workloads() []workload.Workload {
	var workloads []workload.Workload
	for _, w := range p.workloads {
		workloads = append(workloads, w.Workload)
	}
	return workloads
}

// WorkloadNames returns the names that a request can give for a workload.
func WorkloadNames() []string {
	var names []string
	for _, w := range workload.Named {
		names = append(names, w.Name)
	}
	return append(names, "overlap-sweep", "size-sweep", "key-sweep")
}

// named returns the workloads that have the given names, or all named ones if none is given.
func named(links []string, names ...string) []plannedWorkload {
	var workloads []plannedWorkload
	for _, w := range workload.Named {
		if len(names) == 0 || slices.Contains(names, w.Name) {
			workloads = append(workloads, plannedWorkload{Workload: w, links: links})
		}
	}
	return workloads
}

// sweep returns a series of workloads of around n keys, in which only the overlap,
// the size of the sets or the length of a key varies.
func sweep(kind string, n int, links ...string) []plannedWorkload {
	var workloads []plannedWorkload
	add := func(name string, w workload.Workload) {
		w.Name = name
		workloads = append(workloads, plannedWorkload{Workload: w, sweep: kind, links: links})
	}
	switch kind {
	case "overlap":
		for _, percent := range []float64{0, 10, 25, 50, 75, 90, 99, 100} {
			add(fmt.Sprintf("overlap-%v%%", percent), workload.Workload{Mine: n, Theirs: n, Common: int(float64(n) * percent / 100)})
		}
	case "size":
		for size := 1000; size <= 10*n; size *= 10 {
			add(fmt.Sprint("size-", size), workload.Workload{Mine: size, Theirs: size, Common: size / 100 * 99})
		}
	case "key":
		for _, size := range []int{8, 64, 512, 4096} {
			add(fmt.Sprintf("key-%dB", size), workload.Workload{Mine: n / 10, Theirs: n / 10, Common: n / 20, KeyBytes: size})
		}
	}
	return workloads
}

// expand returns the workloads that a spec asks for, on their default links.
func expand(spec runfile.WorkloadSpec) ([]plannedWorkload, error) {
	one := plannedWorkload{
		Workload: workload.Workload{Name: spec.String(), Mine: spec.Mine, Theirs: spec.Theirs, Common: spec.Common, KeyBytes: spec.KeyBytes},
		links:    []string{"loopback", "wan"},
	}
	switch {
	case spec.Sets != nil && len(spec.Sets) != 2:
		return nil, errors.New("a workload of sets names two of them")
	case spec.Sets != nil:
		one.Name = strings.Join(spec.Sets, " and ")
		one.sets = spec.Sets
	case spec.Name != "":
		return expandName(spec.Name, one.links)
	case spec.Common < 0 || spec.Common > min(spec.Mine, spec.Theirs) || max(spec.Mine, spec.Theirs) == 0:
		return nil, fmt.Errorf("the workload %v needs keys on a side, and no more in common than either has", spec)
	case spec.KeyBytes != 0 && (spec.KeyBytes < 8 || spec.KeyBytes > 4096):
		return nil, errors.New("generated keys have from 8 to 4096 bytes")
	}
	return []plannedWorkload{one}, nil
}

func expandName(name string, links []string) ([]plannedWorkload, error) {
	if !slices.Contains(WorkloadNames(), name) {
		return nil, fmt.Errorf("there is no workload %.50q; there are %s", name, strings.Join(WorkloadNames(), ", "))
	}
	if kind, isSweep := strings.CutSuffix(name, "-sweep"); isSweep {
		return sweep(kind, 1e5, "lan"), nil
	}
	workloads := named(links, name)
	if !workloads[0].Available() {
		return nil, fmt.Errorf("the workload %s needs Debian's wamerican, wbritish and wngerman", name)
	}
	return workloads, nil
}
