// Package report turns runs into reports and comparisons. It decides what a
// document says, and package render decides how that looks.
package report

import (
	"math"

	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/stats"
)

// A metric is one figure of an intersection's sample.
type metric struct {
	name   string // It is what a threshold calls the metric.
	of     func(runfile.Sample) float64
	format func(float64) string
	noisy  bool // It says that two runs with the same seed give different figures.
	timed  bool // It says that the figure depends on the machine and on the link model.
}

var (
	bytesUsed = metric{name: "bytes", format: whole, of: func(s runfile.Sample) float64 { return float64(s.BytesSent + s.BytesReceived) }}
	wireBytes = metric{name: "wire_bytes", format: whole, noisy: true, of: func(s runfile.Sample) float64 { return float64(s.WireSent + s.WireReceived) }}
	messages  = metric{name: "messages", format: whole, of: func(s runfile.Sample) float64 { return float64(s.Messages) }}
	rounds    = metric{name: "rounds", format: whole, of: func(s runfile.Sample) float64 { return float64((s.Messages + 1) / 2) }}
	latency   = metric{name: "latency", format: duration, noisy: true, timed: true, of: func(s runfile.Sample) float64 { return s.LatencyMs }}
	cpu       = metric{name: "cpu", format: duration, noisy: true, timed: true, of: func(s runfile.Sample) float64 { return s.CPUMs }}
	memory    = metric{name: "memory", format: byteSize, noisy: true, of: func(s runfile.Sample) float64 { return float64(s.MemoryBytes) }}

	dialLatency = metric{name: "dial_latency", format: duration, noisy: true, timed: true, of: func(s runfile.Sample) float64 { return s.DialLatencyMs }}

	sent     = metric{format: whole, of: func(s runfile.Sample) float64 { return float64(s.BytesSent) }}
	received = metric{format: whole, of: func(s runfile.Sample) float64 { return float64(s.BytesReceived) }}
)

// comparedMetrics are those that a threshold can name.
var comparedMetrics = []metric{bytesUsed, wireBytes, messages, rounds, latency, dialLatency, cpu, memory}

func (m metric) isLatency() bool { return m.name == latency.name || m.name == dialLatency.name }

func (m metric) values(c *runfile.Cell) []float64 {
	return stats.Of(c.Samples, func(s runfile.Sample) float64 { return bounded(m.of(s)) })
}

// bounded keeps a figure within what anything could measure, so that no sum, ratio or
// scale overflows on a run file that was made up.
func bounded(figure float64) float64 {
	if figure < 1e-9 || math.IsNaN(figure) {
		return 0
	}
	return min(figure, 1e15)
}

func (m metric) median(c *runfile.Cell) float64 {
	return stats.Middle(m.values(c))
}

// show formats the cell's median. It gives a dash for a cell that was not run, and
// for a figure that was not measured.
func (m metric) show(c *runfile.Cell) string {
	if c == nil || m.median(c) == 0 && m.noisy {
		return dash
	}
	return m.format(m.median(c))
}

// latencyWarning says why a cell's latency is not to be trusted. It is empty if there is no reason.
func latencyWarning(c *runfile.Cell) string {
	if len(c.Samples) < trialsMin {
		return "too few trials"
	}
	median := stats.Median(latency.values(c))
	if median.High-median.Low > noisyWidth*median.Value {
		return "noisy"
	}
	return ""
}
