package main

import (
	"testing"

	"github.com/setmeet/setmeet/bench/internal/intersectbench"
	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// The harness checks every result.
func TestPeersAreExact(t *testing.T) {
	workloads := []runfile.WorkloadSpec{{Mine: 3000, Theirs: 2000, Common: 1500}, {Mine: 10, Theirs: 5000, Common: 3}, {Mine: 900, Theirs: 900, Common: 900}, {Theirs: 5}, {Mine: 5}}
	plan, err := intersectbench.NewPlan(runfile.Request{Workloads: workloads, Links: []string{"loopback"}, Trials: 1}, peers)
	if err != nil {
		t.Fatal(err)
	}
	if run, err := plan.Run(t.Context(), intersectbench.Options{}); err != nil || len(run.Cells) != len(workloads)*len(peers) {
		t.Errorf("got %+v, %v", run, err)
	}
}
