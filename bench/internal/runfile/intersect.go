package runfile

import (
	"fmt"
	"math"
	"time"
)

// A Link is a network path: what the shaper was to add, and what its calibration found.
type Link struct {
	Name        string  `json:"name"`
	RoundTripMs float64 `json:"round_trip_ms"`
	// BitsPerSecond applies to each direction. It is 0 for a link that is not shaped.
	BitsPerSecond         float64 `json:"bits_per_second"`
	MeasuredRoundTripMs   float64 `json:"measured_round_trip_ms"`
	MeasuredBitsPerSecond float64 `json:"measured_bits_per_second"`
}

// Real names the link to a running server, which nothing shapes.
const Real = "real"

// Loopback is the link within one machine, with no shaper.
var Loopback = Link{Name: "loopback"}

// Links lists the links that a request can name, the fastest first.
var Links = []Link{
	Loopback,
	{Name: "lan", RoundTripMs: 0.5, BitsPerSecond: 1e9},
	{Name: "wan", RoundTripMs: 50, BitsPerSecond: 50e6},
	{Name: "mobile", RoundTripMs: 150, BitsPerSecond: 5e6},
}

// RoundTrip returns the nominal round trip, not the measured one.
func (l Link) RoundTrip() time.Duration {
	return time.Duration(l.RoundTripMs * float64(time.Millisecond))
}

// Shaped reports whether a shaper slows the link.
func (l Link) Shaped() bool { return l.BitsPerSecond > 0 }

// Miscalibrated reports whether the shaper missed the bandwidth by more than a
// tenth, or the round trip by more than a tenth plus half a millisecond.
func (l Link) Miscalibrated() bool {
	if !l.Shaped() {
		return false
	}
	roundTripError := math.Abs(l.MeasuredRoundTripMs - l.RoundTripMs)
	bandwidthError := math.Abs(l.MeasuredBitsPerSecond/l.BitsPerSecond - 1)
	return roundTripError > l.RoundTripMs/10+0.5 || bandwidthError > 0.1
}

// A Workload describes two sets that were measured, by their numbers of distinct keys.
type Workload struct {
	Name string `json:"name"`
	// Sweep is overlap, size or key if the workload is one of a series in which that varies.
	Sweep  string `json:"sweep,omitempty"`
	Mine   int    `json:"mine"`
	Theirs int    `json:"theirs"`
	Common int    `json:"common"`
	// KeyBytes is the mean length of a key.
	KeyBytes float64 `json:"key_bytes"`
}

// Limit is a reference for the fewest bytes that any method could take, given
// unlimited rounds. It is not a proven bound.
func (w Workload) Limit() float64 {
	bits := log2Choose(w.Mine, w.Common) + log2Choose(w.Theirs, w.Common)
	few := float64(min(w.Mine, w.Theirs) - w.Common)
	many := float64(max(w.Mine, w.Theirs) - w.Common)
	if few > 0 {
		bits += few * (math.Log2(many/few) + 2*math.Log2E)
	}
	return bits / 8
}

// log2Choose returns the bits that it takes to name k things out of n.
func log2Choose(n, k int) float64 {
	all, _ := math.Lgamma(float64(n + 1))
	in, _ := math.Lgamma(float64(k + 1))
	out, _ := math.Lgamma(float64(n - k + 1))
	return (all - in - out) / math.Ln2
}

// A cell's peer says what ran the client.
const (
	Native = "native" // The client ran in the measuring process.
	Wasm   = "wasm"   // The client ran in a browser.
)

// A CellID tells a run's cells apart.
type CellID struct {
	Workload string `json:"workload"`
	Method   string `json:"method"`
	Link     string `json:"link"`
	Peer     string `json:"peer"`
}

// A Cell holds a sample for each trial of one method on one workload and link.
type Cell struct {
	CellID
	Samples []Sample `json:"samples"`
}

// A Sample describes one session, from the client's side.
type Sample struct {
	// BytesSent and BytesReceived count the protocol's own frames.
	BytesSent     int64 `json:"bytes_sent"`
	BytesReceived int64 `json:"bytes_received"`
	// WireSent and WireReceived count all that crossed the connection.
	WireSent     int64 `json:"wire_bytes_sent"`
	WireReceived int64 `json:"wire_bytes_received"`
	Messages     int   `json:"messages"`
	// LatencyMs starts when the client holds the server's hello.
	LatencyMs float64 `json:"latency_ms"`
	// DialLatencyMs starts at the dial, so it adds TCP's handshake, the WebSocket's
	// upgrade and the hello. It is 0 if that was not measured.
	DialLatencyMs float64 `json:"dial_latency_ms,omitempty"`
	// CPUMs and MemoryBytes are what both sides used and allocated, or 0 if that was not measured.
	CPUMs       float64 `json:"cpu_ms"`
	MemoryBytes int64   `json:"memory_bytes"`
}

// Workload returns the run's workload of that name, and whether there is one.
func (r *Run) Workload(name string) (Workload, bool) {
	for _, w := range r.Workloads {
		if w.Name == name {
			return w, true
		}
	}
	return Workload{}, false
}

// checkCells refuses cells that a report could not look up or summarise.
func (r *Run) checkCells() error {
	seen := map[CellID]bool{}
	for _, c := range r.Cells {
		w, known := r.Workload(c.Workload)
		possible := w.Common >= 0 && w.Common <= min(w.Mine, w.Theirs)
		if !known || !possible || seen[c.CellID] || len(c.Samples) == 0 {
			return fmt.Errorf("the run is damaged: the cell %q is repeated, or lacks its samples or its workload", c.CellID)
		}
		seen[c.CellID] = true
	}
	return nil
}
