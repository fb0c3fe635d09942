package bench

import (
	"errors"

	"github.com/setmeet/setmeet/bench/internal/published"
	"github.com/setmeet/setmeet/bench/internal/report"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/internal/failure"
)

// A Run is the record of one measurement: its raw samples, and all that is needed to
// repeat it. Its fields are those of the run file in docs/benchmarks.md, and its
// method JSON returns that file.
type Run = runfile.Run

// ParseRun reads a run file, and checks all that a report relies on.
func ParseRun(data []byte) (*Run, error) { return runfile.Parse(data) }

// Published returns the run that the docs quote and that every server shows. Every
// caller gets the same value, and must not change it.
func Published() (*Run, error) { return published.Run() }

var errNoRuns = errors.New("there are no runs")

// Merge joins runs of one kind, so that one report shows them side by side. A run that
// repeats a cell, or is from another machine, has its methods numbered, as in "hashes #2".
func Merge(runs ...*Run) (*Run, error) {
	if len(runs) == 0 {
		return nil, errNoRuns
	}
	for _, r := range runs {
		if r.Kind != runs[0].Kind {
			return nil, failure.New(failure.BadOption, "one report cannot hold runs of both the lock and intersections").Advise("{site} can")
		}
	}
	return report.Merge(runs...), nil
}
