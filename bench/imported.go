package bench

import (
	"regexp"
	"slices"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// UntrustedRunMax is the size in bytes of the largest file that ParseUntrustedRun reads.
const UntrustedRunMax = runfile.UntrustedBytesMax

// ParseUntrustedRun is ParseRun for a file from anywhere. It also refuses a run that is too
// large to report on, or has a name or a figure that no measurement gives. docs/runs.md has the limits.
func ParseUntrustedRun(data []byte) (*Run, error) { return runfile.ParseUntrusted(data) }

// Outline returns a run's tags and the names of what it measured, in the shape of a request.
// The workloads of a sweep go by the sweep's name.
func Outline(run *Run) Request {
	outline := Request{Kind: run.Kind, Label: run.Label, Commit: run.Commit, Branch: run.Branch, Testbed: run.Testbed}
	var workloads []string
	add := func(list *[]string, name string) {
		if !slices.Contains(*list, name) {
			*list = append(*list, name)
		}
	}
	for _, w := range run.Workloads {
		if w.Sweep != "" {
			add(&workloads, w.Sweep+"-sweep")
		} else {
			add(&workloads, w.Name)
		}
	}
	for _, c := range run.Cells {
		add(&outline.Methods, c.Method)
		add(&outline.Links, c.Link)
	}
	for _, c := range run.Locks {
		add(&workloads, c.String())
		add(&outline.Methods, c.Method)
	}
	for _, name := range workloads {
		outline.Workloads = append(outline.Workloads, Workload{Name: name})
	}
	return outline
}

var (
	// sizesName matches the name of a workload that was asked for by its sizes.
	sizesName = regexp.MustCompile(`^\d+(,\d+){2,3}$`)
	// mergeMark matches the number that Merge gives a name which two runs use differently.
	mergeMark = regexp.MustCompile(`( #\d+)+$`)
)

// TellsOfUsersSets reports whether a run may have measured someone's own files or stored
// sets, whose names, sizes and overlap it would then hold.
func TellsOfUsersSets(run *Run) bool {
	known := WorkloadNames()
	return slices.ContainsFunc(run.Workloads, func(w runfile.Workload) bool {
		name := mergeMark.ReplaceAllString(w.Name, "")
		return w.Sweep == "" && !slices.Contains(known, name) && !sizesName.MatchString(name)
	})
}
