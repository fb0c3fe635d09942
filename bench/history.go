package bench

import (
	"sync"

	"github.com/setmeet/setmeet/bench/internal/report"
)

// A HistoryEntry is one run of a history.
//
//	ID   string // what the history's JSON calls the run
//	Link string // the address of the run's report, relative to that of the history
//	Run  *Run
type HistoryEntry = report.Entry

// A HistoryFilter keeps only the runs with the given tags. An empty one matches any run.
//
//	Branch, Testbed string
type HistoryFilter = report.Filter

// NewHistory returns a report of each cell over time, which can be written as HTML or
// JSON. The runs may be of any kind and in any order, and there may be none. Runs from
// two machines, testbeds or link models are never joined in one line.
func NewHistory(entries []HistoryEntry, filter HistoryFilter) *Report {
	history := report.NewHistory(entries, filter)
	return &Report{document: sync.OnceValue(history.Document), figures: history}
}
