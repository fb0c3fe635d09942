// Package runfile is the record of a benchmark: its raw samples, and all that is
// needed to repeat it. docs/benchmarks.md describes the format.
package runfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

// Format is raised when an older program would misread a run.
const Format = 1

// A Run is one execution of a benchmark.
type Run struct {
	Format  int       `json:"format"`
	Kind    string    `json:"kind"`
	Label   string    `json:"label,omitempty"`
	Command string    `json:"command"`
	Seed    uint64    `json:"seed"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Commit  string    `json:"commit"`
	Machine Machine   `json:"machine"`
	Notes   []string  `json:"notes,omitempty"`

	Links     []Link     `json:"links,omitempty"`
	Workloads []Workload `json:"workloads,omitempty"`
	Cells     []Cell     `json:"cells,omitempty"`

	Locks []LockCell `json:"locks,omitempty"` // in place of those three, in a run of the lock
}

// Machine leaves out the host's name, since runs are published.
type Machine struct {
	OS      string `json:"os"`
	Arch    string `json:"arch"`
	CPU     string `json:"cpu"`
	Cores   int    `json:"cores"`
	Go      string `json:"go"`
	Browser string `json:"browser,omitempty"`
}

// A Link is what the shaper was to add, and what its calibration found.
type Link struct {
	Name                  string  `json:"name"`
	RoundTripMs           float64 `json:"round_trip_ms"`
	BitsPerSecond         float64 `json:"bits_per_second"` // each way; 0 is unlimited
	MeasuredRoundTripMs   float64 `json:"measured_round_trip_ms"`
	MeasuredBitsPerSecond float64 `json:"measured_bits_per_second"`
}

// Real names the link to a running server, which nothing shapes.
const Real = "real"

// Links are those that have names.
var Links = []Link{
	{Name: "loopback"},
	{Name: "lan", RoundTripMs: 0.5, BitsPerSecond: 1e9},
	{Name: "wan", RoundTripMs: 50, BitsPerSecond: 50e6},
	{Name: "mobile", RoundTripMs: 150, BitsPerSecond: 5e6},
}

// RoundTrip returns the nominal one.
func (l Link) RoundTrip() time.Duration {
	return time.Duration(l.RoundTripMs * float64(time.Millisecond))
}

// Off reports whether the calibration missed the link by more than a tenth, and half a millisecond.
func (l Link) Off() bool {
	return l.BitsPerSecond > 0 && (math.Abs(l.MeasuredRoundTripMs-l.RoundTripMs) > l.RoundTripMs/10+0.5 || math.Abs(l.MeasuredBitsPerSecond/l.BitsPerSecond-1) > 0.1)
}

// A Workload is two sets, by their numbers of distinct keys.
type Workload struct {
	Name     string  `json:"name"`
	Sweep    string  `json:"sweep,omitempty"` // overlap, size or key
	Mine     int     `json:"mine"`
	Theirs   int     `json:"theirs"`
	Common   int     `json:"common"`
	KeyBytes float64 `json:"key_bytes"` // the mean
}

// Limit is a reference for the fewest bytes that any method could take, given
// unlimited rounds. It is not a proven bound.
func (w Workload) Limit() float64 {
	log2Choose := func(n, k int) float64 {
		all, _ := math.Lgamma(float64(n + 1))
		in, _ := math.Lgamma(float64(k + 1))
		out, _ := math.Lgamma(float64(n - k + 1))
		return (all - in - out) / math.Ln2
	}
	bits := log2Choose(w.Mine, w.Common) + log2Choose(w.Theirs, w.Common)
	if few, many := float64(min(w.Mine, w.Theirs)-w.Common), float64(max(w.Mine, w.Theirs)-w.Common); few > 0 {
		bits += few * (math.Log2(many/few) + 2*math.Log2E)
	}
	return bits / 8
}

// A Key tells a run's cells apart.
type Key struct {
	Workload string `json:"workload"`
	Method   string `json:"method"`
	Link     string `json:"link"`
	Peer     string `json:"peer"` // native or wasm: what ran the client
}

// A Cell has a sample for each trial.
type Cell struct {
	Key
	Samples []Sample `json:"samples"`
}

// A Sample is one session, from the client's side.
type Sample struct {
	BytesSent     int64   `json:"bytes_sent"`
	BytesReceived int64   `json:"bytes_received"`
	WireSent      int64   `json:"wire_bytes_sent"`
	WireReceived  int64   `json:"wire_bytes_received"`
	Messages      int     `json:"messages"`
	LatencyMs     float64 `json:"latency_ms"`
	CPUMs         float64 `json:"cpu_ms"`
	MemoryBytes   int64   `json:"memory_bytes"`
}

// Workload returns the one of that name.
func (r *Run) Workload(name string) (Workload, bool) {
	at := slices.IndexFunc(r.Workloads, func(w Workload) bool { return w.Name == name })
	if at < 0 {
		return Workload{}, false
	}
	return r.Workloads[at], true
}

// Parse reads a run, and checks all that a report relies on.
func Parse(data []byte) (*Run, error) {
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
	if (r.Kind != Intersect || len(r.Cells) == 0) && (r.Kind != Lock || len(r.Locks) == 0) {
		return nil, fmt.Errorf("the run has no cells of its kind, %q", r.Kind)
	}
	if err := r.checkLocks(); err != nil {
		return nil, err
	}
	seen := map[Key]bool{}
	for _, c := range r.Cells {
		w, known := r.Workload(c.Workload)
		if !known || w.Common < 0 || w.Common > min(w.Mine, w.Theirs) || seen[c.Key] || len(c.Samples) == 0 {
			return nil, fmt.Errorf("the run is damaged: the cell %q is repeated, or lacks its samples or its workload", c.Key)
		}
		seen[c.Key] = true
	}
	return r, nil
}

// JSON returns the run file.
func (r *Run) JSON() []byte {
	text, _ := json.Marshal(r) // it holds no NaN
	return append(text, '\n')
}
