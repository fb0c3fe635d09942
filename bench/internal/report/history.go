package report

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// An Entry is one run of a history.
type Entry struct {
	ID string
	// Link is the address of the run's report, relative to that of the history.
	Link string
	Run  *runfile.Run
}

// A Filter keeps only the runs with the given tags. An empty one matches any run.
type Filter struct {
	Branch  string `json:"branch,omitempty"`
	Testbed string `json:"testbed,omitempty"`
}

func (f Filter) matches(r *runfile.Run) bool {
	return (f.Branch == "" || f.Branch == r.Branch) && (f.Testbed == "" || f.Testbed == r.Testbed)
}

// LeftOut counts the runs that match a history's filter, but are not in it.
type LeftOut struct {
	// Older runs were beyond the limit of the server that keeps them.
	Older      int `json:"older,omitempty"`
	Unreadable int `json:"unreadable,omitempty"`
}

// A History follows each cell through runs. docs/reports.md describes its JSON.
type History struct {
	Filter
	// Runs has the oldest first.
	Runs    []historyRun `json:"runs"`
	Series  []*series    `json:"series"`
	LeftOut LeftOut      `json:"left_out,omitzero"`
}

type historyRun struct {
	ID     string `json:"id"`
	Report string `json:"report"`
	Kind   string `json:"kind"`
	runSummary
	Cells int `json:"cells"`
}

// A seriesKey is all that the points of one line have in common.
type seriesKey struct {
	Kind string `json:"kind"`
	runfile.CellID
	setup
	conditions conditions
	// onlyIn is the run's number for a cell that Merge has marked. Such a cell may be from
	// any machine, so it is joined to no other.
	onlyIn int
}

// A series is one cell over time, with its oldest point first.
type series struct {
	seriesKey
	Points []point `json:"points"`
}

// A point holds a cell's medians in one run. Those that were not measured are 0.
type point struct {
	Run                string    `json:"run"`
	Started            time.Time `json:"started"`
	Commit             string    `json:"commit"`
	Bytes              float64   `json:"bytes,omitempty"`
	Messages           float64   `json:"messages,omitempty"`
	LatencyMs          float64   `json:"latency_ms,omitempty"`
	DialLatencyMs      float64   `json:"dial_latency_ms,omitempty"`
	HandOversPerSecond float64   `json:"hand_overs_per_second,omitempty"`

	// number counts the runs of the same kind and setup, from 1.
	number int
}

// A group is the runs whose cells may be joined.
type group struct {
	kind string
	setup
}

func (k seriesKey) group() group  { return group{k.Kind, k.setup} }
func (r historyRun) group() group { return group{r.Kind, r.setup} }

// NewHistory returns the history of the runs that the filter keeps.
func NewHistory(entries []Entry, filter Filter) *History {
	entries = slices.Clone(entries)
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return !filter.matches(e.Run) })
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Run.Started.Compare(b.Run.Started) })
	h := &History{Filter: filter, Runs: []historyRun{}, Series: []*series{}}
	byKey := map[seriesKey]*series{}
	counts := map[group]int{}
	for _, e := range entries {
		run := historyRun{ID: e.ID, Report: e.Link, Kind: e.Run.Kind, runSummary: summaryOf(e.Run)}
		counts[run.group()]++
		eachCell(e.Run, func(id runfile.CellID, c conditions, p point) {
			key := seriesKey{Kind: run.Kind, CellID: id, setup: run.setup, conditions: c}
			if strings.Contains(id.Method, runMark) {
				key.onlyIn = len(h.Runs) + 1
			}
			s := byKey[key]
			if s == nil {
				s = &series{seriesKey: key}
				byKey[key] = s
				h.Series = append(h.Series, s)
			}
			p.Run = run.ID
			p.Started = run.Started
			p.Commit = shortCommit(run.Commit)
			p.number = counts[run.group()]
			s.Points = append(s.Points, p)
			run.Cells++
		})
		h.Runs = append(h.Runs, run)
	}
	return h
}

// eachCell visits the cells of a run of either kind, with their medians.
func eachCell(r *runfile.Run, visit func(runfile.CellID, conditions, point)) {
	if r.Kind == runfile.Lock {
		for _, c := range r.Locks {
			id := runfile.CellID{Workload: c.String(), Method: c.Method, Link: runfile.Loopback.Name, Peer: runfile.Native}
			visit(id, conditions{}, point{
				Messages:           thousandths(lockMessages.median(&c)),
				LatencyMs:          meanWait.median(&c),
				HandOversPerSecond: thousandths(handOvers.median(&c)),
			})
		}
		return
	}
	g := gridOf(r)
	for _, c := range r.Cells {
		visit(c.CellID, g.conditionsOf(c.CellID), point{
			Bytes:         bytesUsed.median(&c),
			Messages:      messages.median(&c),
			LatencyMs:     thousandths(latency.median(&c)),
			DialLatencyMs: thousandths(dialLatency.median(&c)),
		})
	}
}

// thousandths rounds away the digits that would only lengthen the JSON.
func thousandths(n float64) float64 { return cmp.Or(math.Round(1000*n)/1000, n) }
