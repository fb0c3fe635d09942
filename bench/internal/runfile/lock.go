package runfile

import "fmt"

// A load says how many of the peers want the lock at a time.
const (
	Light     = "light"     // One peer wants it.
	Medium    = "medium"    // Half of the peers want it.
	Saturated = "saturated" // All the peers want it.
)

// Loads lists the loads, the lightest first.
var Loads = []string{Light, Medium, Saturated}

// A LockWorkload is a number of peers under one of the Loads.
type LockWorkload struct {
	Peers int    `json:"peers"`
	Load  string `json:"load"`
}

// String returns the workload's name, such as 8-saturated.
func (w LockWorkload) String() string { return fmt.Sprint(w.Peers, "-", w.Load) }

// A LockCell holds a sample for each trial of one method on one workload.
type LockCell struct {
	LockWorkload
	Method  string       `json:"method"`
	Samples []LockSample `json:"samples"`
}

// A LockSample holds the totals of one trial.
type LockSample struct {
	Seconds float64 `json:"seconds"`
	// Entries counts the times that any peer took the lock.
	Entries int64 `json:"entries"`
	// HandOvers counts the entries by another peer than the one before.
	HandOvers int64 `json:"hand_overs"`
	Messages  int64 `json:"messages"`
	Bytes     int64 `json:"bytes"`
	// A wait lasts from asking for the lock until entering.
	MeanWaitMs float64 `json:"mean_wait_ms"`
	P99WaitMs  float64 `json:"p99_wait_ms"`
}

// checkLockCells refuses cells that would make a report divide by zero.
func (r *Run) checkLockCells() error {
	for _, c := range r.Locks {
		usable := c.Peers > 0 && len(c.Samples) > 0
		for _, s := range c.Samples {
			usable = usable && s.Seconds >= 1e-9 && s.Entries > 0
		}
		if !usable {
			return fmt.Errorf("the run is damaged: the cell of %q with %q lacks its peers or its samples", c.Method, c.LockWorkload)
		}
	}
	return nil
}
