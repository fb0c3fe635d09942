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

// LeftOut counts the runs that belong in a history but are not among its entries. The history says so.
//
//	Older, Unreadable int
type LeftOut = report.LeftOut

// NewHistory returns a report of each cell over time, which can be written as HTML or
// JSON. The runs may be of any kind and in any order, and there may be none. Runs from
// two machines, testbeds or link models are never joined in one line.
func NewHistory(entries []HistoryEntry, filter HistoryFilter, leftOut LeftOut) *Report {
	history := report.NewHistory(entries, filter)
	history.LeftOut = leftOut
	return &Report{document: sync.OnceValue(history.Document), figures: history}
}
