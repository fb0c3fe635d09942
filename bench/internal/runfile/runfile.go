// Package runfile is the record of a benchmark: its raw samples, and all that is
// needed to repeat it. docs/benchmarks.md describes the format.
package runfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Format is the version of the run file. It is raised when an older program would misread a run.
// Format 2 has a link model, which a reader of format 1 would ignore, and so compare unlike times.
const Format = 2

// TCPModel is the LinkModel of a shaper that behaves as a fresh TCP connection does.
const TCPModel = "tcp"

// A Run is one execution of a benchmark.
type Run struct {
	Format int `json:"format"`
	// Kind is Intersect or Lock.
	Kind  string `json:"kind"`
	Label string `json:"label,omitempty"`
	// Command is a command line that would repeat the run.
	Command string    `json:"command"`
	Seed    uint64    `json:"seed"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	// Commit is the revision that the request gave, or else that of the program that measured.
	Commit string `json:"commit"`
	// Branch and Testbed are the request's. A testbed is the user's name for a machine.
	Branch  string  `json:"branch,omitempty"`
	Testbed string  `json:"testbed,omitempty"`
	Machine Machine `json:"machine"`
	// Notes are sentences for the report, such as what was left out.
	Notes []string `json:"notes,omitempty"`

	// Only a run of intersections has the fields from here to Cells.

	// LinkModel says how the links were imitated. It is TCPModel, or empty for a shaper
	// without slow start. Times from two models must not be compared.
	LinkModel string `json:"link_model,omitempty"`
	// External names the methods that were programs given by the user. They count as other
	// projects' methods, as any does that setmeet does not know, and the notes describe them.
	External  []string   `json:"external,omitempty"`
	Links     []Link     `json:"links,omitempty"`
	Workloads []Workload `json:"workloads,omitempty"`
	Cells     []Cell     `json:"cells,omitempty"`

	// Only a run of the lock has this.
	Locks []LockCell `json:"locks,omitempty"`
}

// A Machine describes where a run was made. It leaves out the host's name, since runs are published.
type Machine struct {
	OS      string `json:"os"`
	Arch    string `json:"arch"`
	CPU     string `json:"cpu"`
	Cores   int    `json:"cores"`
	Go      string `json:"go"`
	Browser string `json:"browser,omitempty"`
}

// Parse reads a run, and checks all that a report relies on.
func Parse(data []byte) (*Run, error) {
	r, err := decode(data)
	if err != nil {
		return nil, err
	}
	if err := r.check(); err != nil {
		return nil, err
	}
	return r, nil
}

func decode(data []byte) (*Run, error) {
	var head struct{ Format int }
	if err := json.Unmarshal(data, &head); err != nil || head.Format < 1 {
		return nil, errors.New("this is not a run file; make one with `setmeet bench run`")
	}
	if head.Format > Format {
		return nil, fmt.Errorf("the run has format %d, newer than this program's %d: update setmeet", head.Format, Format)
	}
	r := new(Run)
	if err := json.Unmarshal(data, r); err != nil {
		return nil, fmt.Errorf("the run is damaged: %w", err)
	}
	return r, nil
}

func (r *Run) check() error {
	hasCells := r.Kind == Intersect && len(r.Cells) > 0 || r.Kind == Lock && len(r.Locks) > 0
	if !hasCells {
		return fmt.Errorf("the run has no cells of its kind, %.50q", r.Kind)
	}
	if err := r.checkLockCells(); err != nil {
		return err
	}
	return r.checkCells()
}

// JSON returns the run file.
func (r *Run) JSON() []byte {
	text, _ := json.Marshal(r) // Only a NaN could fail, and a run holds none.
	return append(text, '\n')
}
