package runfile

import "fmt"

// The kinds of run.
const (
	Intersect = "intersect"
	Lock      = "lock"
)

// Loads say how many peers want the lock at a time: one, half of them, or all.
var Loads = []string{"light", "medium", "saturated"}

// A Crowd is a lock's workload.
type Crowd struct {
	Peers int    `json:"peers"`
	Load  string `json:"load"`
}

func (c Crowd) String() string { return fmt.Sprint(c.Peers, "-", c.Load) }

// A LockCell has a sample for each trial of a method with a crowd.
type LockCell struct {
	Crowd
	Method  string       `json:"method"`
	Samples []LockSample `json:"samples"`
}

// A LockSample is the totals of one trial.
type LockSample struct {
	Seconds   float64 `json:"seconds"`
	Entries   int64   `json:"entries"`
	HandOvers int64   `json:"hand_overs"` // entries by another peer than the one before
	Messages  int64   `json:"messages"`
	Bytes     int64   `json:"bytes"`
	// From asking to entering.
	MeanWaitMs float64 `json:"mean_wait_ms"`
	P99WaitMs  float64 `json:"p99_wait_ms"`
}

func (r *Run) checkLocks() error {
	for _, c := range r.Locks {
		sound := c.Peers > 0 && len(c.Samples) > 0
		for _, s := range c.Samples {
			sound = sound && s.Seconds >= 1e-9 && s.Entries > 0
		}
		if !sound {
			return fmt.Errorf("the run is damaged: the cell of %q with %q lacks its peers or its samples", c.Method, c.Crowd)
		}
	}
	return nil
}
