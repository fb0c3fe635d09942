package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/stats"
)

// Two medians that differ by no more than these factors are a tie, however steady they are.
const (
	steadyTieFactor = 1.01
	noisyTieFactor  = 1.05
)

// noisyWidth is the width of an interval, as a share of its median, beyond which a time is not to be trusted.
const noisyWidth = 0.4

// chanceMax is how often chance alone may rank two methods as far apart as a win needs.
const chanceMax = 0.05

// isClear reports whether the samples show that two cells differ.
func (m metric) isClear(a, b *runfile.Cell) bool {
	if min(len(a.Samples), len(b.Samples)) >= trialsMin {
		return stats.ChanceApart(m.values(a), m.values(b)) <= chanceMax
	}
	first := m.estimate(a)
	second := m.estimate(b)
	return first.Low > second.High || second.Low > first.High
}

// estimate returns a cell's median with its interval. A time with too few trials to
// show its scatter is given the widest interval that would still be trusted.
func (m metric) estimate(c *runfile.Cell) stats.Estimate {
	e := stats.Median(m.values(c))
	if m.noisy && len(c.Samples) < trialsMin {
		e.Low = min(e.Low, e.Value*(1-noisyWidth/2))
		e.High = max(e.High, e.Value*(1+noisyWidth/2))
	}
	return e
}

func (m metric) tieFactor() float64 {
	if m.noisy {
		return noisyTieFactor
	}
	return steadyTieFactor
}

// advantage returns how many times our figure goes into theirs, so below 1 they win. It is
// exactly 1 for a tie, and 0 if either cell is nil or lacks the figure.
func (m metric) advantage(ours, theirs *runfile.Cell) float64 {
	if ours == nil || theirs == nil {
		return 0
	}
	a := m.median(ours)
	b := m.median(theirs)
	if a == 0 || b == 0 {
		return 0
	}
	if max(a, b) <= m.tieFactor()*min(a, b) || !m.isClear(ours, theirs) {
		return 1
	}
	return b / a
}

// A matchup holds one of setmeet's methods against another method on one workload.
type matchup struct {
	workload, rival string
	advantage       float64
}

// A contest holds one of setmeet's methods against others on several workloads.
type contest struct {
	// matchups has the worst first.
	matchups []matchup
	// leftOut names the workloads on which our method ran, and no other did.
	leftOut []string
}

// A cellPicker returns a workload's cell, or nil.
type cellPicker func(workload string) *runfile.Cell

func (find cellFinder) column(name string) cellPicker {
	return func(workload string) *runfile.Cell { return find(workload, name) }
}

// bestRivals picks the rival with the least of a metric on each workload.
func (g *grid) bestRivals(m metric, find cellFinder) cellPicker {
	return func(workload string) *runfile.Cell { return g.bestRival(m, workload, find) }
}

func newContest(m metric, workloads []runfile.Workload, ours, theirs cellPicker) contest {
	var c contest
	for _, w := range workloads {
		own := ours(w.Name)
		if own == nil {
			continue
		}
		rival := theirs(w.Name)
		if advantage := m.advantage(own, rival); advantage > 0 {
			c.matchups = append(c.matchups, matchup{workload: w.Name, rival: rival.Method, advantage: advantage})
		} else {
			c.leftOut = append(c.leftOut, w.Name)
		}
	}
	slices.SortStableFunc(c.matchups, func(a, b matchup) int { return cmp.Compare(a.advantage, b.advantage) })
	return c
}

// split sorts the matchups by their outcome.
func (c contest) split() (wins, ties, losses []matchup) {
	for _, m := range c.matchups {
		switch {
		case m.advantage > 1:
			wins = append(wins, m)
		case m.advantage == 1:
			ties = append(ties, m)
		default:
			losses = append(losses, m)
		}
	}
	return wins, ties, losses
}

// typical returns the median advantage, or 0 if there is no matchup. It is taken of the
// logarithms, so that a win and a loss by the same factor cancel.
func (c contest) typical() float64 {
	if c.matchups == nil {
		return 0
	}
	return math.Exp(stats.Middle(stats.Of(c.matchups, func(m matchup) float64 { return math.Log(m.advantage) })))
}

// describeAdvantage writes an advantage in words, such as "3.2× faster".
func (m metric) describeAdvantage(advantage float64) (string, render.Tone) {
	better, worse := "less", "more"
	if m.timed {
		better, worse = "faster", "slower"
	}
	switch {
	case advantage == 0:
		return dash, ""
	case advantage > m.tieFactor():
		return factor(advantage) + "× " + better, render.Good
	case 1/advantage > m.tieFactor():
		return factor(1/advantage) + "× " + worse, render.Bad
	}
	return "a tie", ""
}
