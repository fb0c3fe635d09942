package bench

import (
	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/report"
)

// Thresholds map a metric's name to the percentage by which it may grow. The metrics
// are bytes, wire_bytes, messages, rounds, latency, cpu and memory. One without a
// threshold is never a regression.
type Thresholds = report.Thresholds

// ParseThresholds adds METRIC=PERCENT settings to the defaults, which are bytes=1 and messages=0.
func ParseThresholds(settings ...string) (Thresholds, error) {
	return report.ParseThresholds(settings...)
}

// A Comparison is a report of what differs between two runs.
type Comparison struct {
	Report
	// Regressions counts the figures that have really grown past their thresholds.
	Regressions int
}

// Compare compares the cells that two runs of intersections share. An error means
// that the runs cannot be compared, and says why.
func Compare(before, after *Run, thresholds Thresholds) (*Comparison, error) {
	document, regressions, err := report.Compare(before, after, thresholds)
	if err != nil {
		return nil, err
	}
	changes := Report{document: func() *render.Document { return document }}
	return &Comparison{Report: changes, Regressions: regressions}, nil
}

// CheckComplete refuses a later run that lacks any cell of an earlier one. Compare only counts those.
func CheckComplete(before, after *Run) error { return report.CheckComplete(before, after) }
