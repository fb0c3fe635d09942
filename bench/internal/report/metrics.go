// Package report turns runs into reports and comparisons.
package report

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	descriptive "github.com/montanaflynn/stats"

	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/stats"
)

// A metric is one figure of a sample.
type metric struct {
	name string
	of   func(runfile.Sample) float64
	text func(float64) string
	// noisy ones differ between two runs with the same seed.
	noisy bool
}

var (
	bytesUsed = metric{"bytes", func(s runfile.Sample) float64 { return float64(s.BytesSent + s.BytesReceived) }, whole, false}
	wireBytes = metric{"wire_bytes", func(s runfile.Sample) float64 { return float64(s.WireSent + s.WireReceived) }, whole, true}
	messages  = metric{"messages", func(s runfile.Sample) float64 { return float64(s.Messages) }, whole, false}
	rounds    = metric{"rounds", func(s runfile.Sample) float64 { return float64((s.Messages + 1) / 2) }, whole, false}
	latency   = metric{"latency", func(s runfile.Sample) float64 { return s.LatencyMs }, duration, true}
	cpu       = metric{"cpu", func(s runfile.Sample) float64 { return s.CPUMs }, duration, true}
	memory    = metric{"memory", func(s runfile.Sample) float64 { return float64(s.MemoryBytes) }, size, true}

	sent     = metric{of: func(s runfile.Sample) float64 { return float64(s.BytesSent) }, text: whole}
	received = metric{of: func(s runfile.Sample) float64 { return float64(s.BytesReceived) }, text: whole}

	guardable = []metric{bytesUsed, wireBytes, messages, rounds, latency, cpu, memory}
)

func (m metric) values(c *runfile.Cell) []float64 { return stats.Of(c.Samples, m.of) }

func (m metric) median(c *runfile.Cell) float64 {
	median, _ := descriptive.Median(m.values(c)) // a cell has samples
	return median
}

// show has a dash for a cell that was not run, and a figure that was not measured.
func (m metric) show(c *runfile.Cell) string {
	if c == nil || m.median(c) == 0 && m.noisy {
		return "–"
	}
	return m.text(m.median(c))
}

func whole(n float64) string { return humanize.Comma(int64(math.Round(n))) }

// rough has three digits, or all those before the point.
func rough(n float64) string {
	if n >= 99.95 {
		return whole(n)
	}
	return fmt.Sprintf("%.*f", map[bool]int{true: 2, false: 1}[n < 9.995], n)
}

func duration(ms float64) string {
	if ms >= 999.5 {
		return rough(ms/1000) + " s"
	}
	return rough(ms) + " ms"
}

func size(bytes float64) string { return humanize.SIWithDigits(math.Round(bytes), 1, "B") }

// doubt says why a cell's latency is not to be trusted, if it is not.
func doubt(c *runfile.Cell) string {
	if len(c.Samples) < 3 {
		return "too few trials"
	}
	if e := stats.Median(latency.values(c)); e.High-e.Low > 0.4*e.Value {
		return "noisy"
	}
	return ""
}

// A grid finds a run's cells. An entrant is a method, or a method in the browser.
type grid struct {
	*runfile.Run
	cells           map[[3]string]*runfile.Cell
	entrants, links []string
}

func entrantOf(k runfile.Key) string {
	if k.Peer == "native" {
		return k.Method
	}
	return k.Method + " (" + k.Peer + ")"
}

func gridOf(r *runfile.Run) *grid {
	g := &grid{Run: r, cells: map[[3]string]*runfile.Cell{}}
	add := func(list *[]string, name string) {
		if !slices.Contains(*list, name) {
			*list = append(*list, name)
		}
	}
	for _, link := range r.Links {
		add(&g.links, link.Name)
	}
	for i, c := range r.Cells {
		g.cells[[3]string{c.Workload, entrantOf(c.Key), c.Link}] = &r.Cells[i]
		add(&g.entrants, entrantOf(c.Key))
		add(&g.links, c.Link)
	}
	return g
}

func (g *grid) at(workload, entrant, link string) *runfile.Cell {
	return g.cells[[3]string{workload, entrant, link}]
}

// forBytes picks one link's cell: that with the most trials, or for auto, whose bytes
// depend on the link, wan.
func (g *grid) forBytes(workload, entrant string) (best *runfile.Cell) {
	for _, link := range append([]string{"wan"}, g.links...) {
		if c := g.at(workload, entrant, link); c != nil && (best == nil || !plansForLink(c) && len(c.Samples) > len(best.Samples)) {
			best = c
		}
	}
	return best
}

func plansForLink(c *runfile.Cell) bool {
	name, _, _ := strings.Cut(c.Method, runMark)
	return name == "auto"
}

// runMark and a number follow a name that Merge has had to tell apart.
const runMark = " #"

// Merge joins runs of one kind. What would collide is told apart by the run's number,
// and so are the methods of another machine.
func Merge(runs ...*runfile.Run) *runfile.Run {
	merged := *runs[0]
	merged.Cells, merged.Workloads, merged.Notes, merged.Links, merged.Locks = nil, nil, nil, nil, nil
	seen := map[runfile.Key]bool{}
	for i, r := range runs {
		mark, names := fmt.Sprint(runMark, i+1), map[string]string{}
		for _, w := range r.Workloads {
			names[w.Name] = w.Name
			if other, known := merged.Workload(w.Name); known && other != w {
				names[w.Name] += mark
			} else if known {
				continue
			}
			w.Name = names[w.Name]
			merged.Workloads = append(merged.Workloads, w)
		}
		cells := slices.Clone(r.Cells)
		for j := range cells {
			cells[j].Workload = names[cells[j].Workload]
		}
		collides := !sameMachine(r, runs[0]) || slices.ContainsFunc(cells, func(c runfile.Cell) bool { return seen[c.Key] })
		for _, c := range cells {
			if collides {
				c.Method += mark
			}
			merged.Cells, seen[c.Key] = append(merged.Cells, c), true
		}
		earlier := lockGridOf(&merged)
		collides = slices.ContainsFunc(r.Locks, func(c runfile.LockCell) bool { return earlier.at(c.Crowd, c.Method) != nil })
		for _, c := range r.Locks {
			if collides {
				c.Method += mark
			}
			merged.Locks = append(merged.Locks, c)
		}
		for _, link := range r.Links {
			if !slices.ContainsFunc(merged.Links, func(l runfile.Link) bool { return l.Name == link.Name }) {
				merged.Links = append(merged.Links, link)
			}
		}
		if merged.Notes = append(merged.Notes, r.Notes...); i > 0 {
			merged.Notes = append(merged.Notes, fmt.Sprintf("Run%s is joined to it. %s", mark, provenance(r)))
		}
	}
	return &merged
}

func sameMachine(a, b *runfile.Run) bool {
	return a.Machine.CPU == b.Machine.CPU && a.Machine.Cores == b.Machine.Cores
}

var longHash = regexp.MustCompile(`^([0-9a-f]{10})[0-9a-f]+`)

// shortCommit keeps what follows the hash, which says that the tree had changes.
func shortCommit(r *runfile.Run) string { return longHash.ReplaceAllString(r.Commit, "$1") }

func provenance(r *runfile.Run) string {
	m := r.Machine
	text := fmt.Sprintf("It ran on %s for %s, at commit %s, on %d cores of %s (%s/%s, %s", r.Started.Format("2006-01-02"),
		duration(1000*r.Seconds), shortCommit(r), m.Cores, m.CPU, m.OS, m.Arch, m.Go)
	if m.Browser != "" {
		text += ", " + m.Browser
	}
	return text + "). To repeat it: " + r.Command
}
