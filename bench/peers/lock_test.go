package main

import (
	"os/exec"
	"testing"
	"time"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// The harness checks that every entry is alone.
func TestOtherLocksExclude(t *testing.T) {
	for program, method := range map[string]string{"redis-server": "redis-0.2ms", "etcd": "etcd"} {
		t.Run(method, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil {
				t.Skip("install " + program)
			}
			request := runfile.Request{Workloads: []runfile.WorkloadSpec{{Name: "3-saturated"}}, Methods: []string{"relay", method}, Trials: 1}
			run, err := runLocks(t.Context(), request, 50*time.Millisecond)
			if err != nil {
				t.Fatal(err)
			}
			if s := run.Locks[1].Samples[0]; s.HandOvers < 2 || s.Messages < 4*s.Entries {
				t.Errorf("got %+v", s)
			}
		})
	}
}
