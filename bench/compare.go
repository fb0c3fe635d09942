package bench

import (
	"sync"

	"github.com/setmeet/setmeet/bench/internal/report"
)

// Thresholds map a metric's name to the percentage by which it may grow. The metrics
// are bytes, wire_bytes, messages, rounds, latency, dial_latency, cpu and memory. One
// without a threshold is never a regression, and one with a threshold must be judged,
// or else the runs cannot be compared.
//
// The name time stands for both latencies. It judges them wherever the runs allow it,
// makes room for a noisy machine, and only reports the cells that it cannot judge.
type Thresholds = report.Thresholds

// ParseThresholds adds METRIC=PERCENT or METRIC=off settings to the defaults, which are
// bytes=1, messages=0 and time=50.
func ParseThresholds(settings ...string) (Thresholds, error) {
	return report.ParseThresholds(settings...)
}

// A Comparison is a report of what differs between two runs, what was judged and what
// was not. It can be written as Text, HTML, Markdown or JSON.
type Comparison struct {
	Report
	// Regressions counts the figures that have really grown past their thresholds.
	Regressions int
}

// Compare compares the cells that two runs of intersections share. Nil thresholds are
// the defaults. An error means that the runs cannot be compared, and says why.
func Compare(before, after *Run, thresholds Thresholds) (*Comparison, error) {
	result, err := report.Compare(before, after, thresholds)
	if err != nil {
		return nil, err
	}
	changes := Report{document: sync.OnceValue(result.Document), figures: result}
	return &Comparison{Report: changes, Regressions: len(result.Regressions)}, nil
}

// CheckComplete refuses a later run that lacks any cell of an earlier one. Compare only counts those.
func CheckComplete(before, after *Run) error { return report.CheckComplete(before, after) }
