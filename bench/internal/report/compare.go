package report

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/stats"
	"github.com/setmeet/setmeet/internal/failure"
)

// TooFewTrials is a comparison whose samples could not show even the plainest change.
const TooFewTrials failure.Code = "too-few-trials"

// A Comparison is the verdict on two runs, with its grounds. docs/reports.md describes its JSON.
type Comparison struct {
	// Verdict is pass or regression.
	Verdict string `json:"verdict"`
	// Cells counts those that the runs share.
	Cells       int         `json:"cells"`
	Judged      []judgement `json:"judged"`
	NotJudged   []omission  `json:"not_judged"`
	Regressions []change    `json:"regressions"`
	// Unproven lists the medians that are past their threshold, perhaps by chance.
	Unproven []change `json:"unproven"`
	// Changes lists the other real changes: gains, and growth within the threshold.
	Changes []change   `json:"changes"`
	Before  runSummary `json:"before"`
	After   runSummary `json:"after"`

	pairs []pair
	// busyLinks names those that the shaper missed in the second run.
	busyLinks []string
	// level is the significance level of each rank test.
	level float64
}

// A judgement says in how many cells a metric was judged, and how.
type judgement struct {
	Metric           string  `json:"metric"`
	Cells            int     `json:"cells"`
	ThresholdPercent float64 `json:"threshold_percent"`
	// NoisePercent has, by link, the growth that was put down to the machine before the threshold applied.
	NoisePercent map[string]float64 `json:"noise_percent,omitempty"`
}

// An omission says why a metric was not judged in some cells.
type omission struct {
	Metric string `json:"metric"`
	Cells  int    `json:"cells"`
	Reason string `json:"reason"`
}

// allMetrics is the metric of an omission of whole cells.
const allMetrics = "all"

// A change is one metric of one cell in both runs.
type change struct {
	runfile.CellID
	Metric string  `json:"metric"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`

	format func(float64) string
}

// growsPast reports whether the figure has grown by more than a percentage.
func (c change) growsPast(percent float64) bool { return 100*(c.After-c.Before) > percent*c.Before }

// Compare judges the cells that two runs share, by the default thresholds if t is nil.
// An error means that they cannot be compared.
func Compare(before, after *runfile.Run, t Thresholds) (*Comparison, error) {
	if before.Kind == runfile.Lock || after.Kind == runfile.Lock {
		return nil, errors.New("a lock's figures depend on timing, so none is guarded; `bench report` shows two runs side by side")
	}
	if before.Seed != after.Seed {
		return nil, fmt.Errorf("their seeds differ, %d and %d, and so do their sets", before.Seed, after.Seed)
	}
	if t == nil {
		t, _ = ParseThresholds() // The defaults are valid.
	}
	cells := match(before, after)
	if cells.pairs == nil && cells.unlike != nil {
		return nil, fmt.Errorf("they have no cell in common, since their workloads or links differ, as in %s", cellName(cells.unlike[0]))
	}
	if cells.pairs == nil {
		return nil, errors.New("they have no cell in common")
	}
	// The lists are empty and not nil, so that none is null in JSON.
	c := &Comparison{
		Verdict: "pass", Cells: len(cells.pairs), Before: summaryOf(before), After: summaryOf(after),
		Judged: []judgement{}, NotJudged: []omission{}, Regressions: []change{}, Unproven: []change{}, Changes: []change{},
		pairs: cells.pairs, busyLinks: missedLinks(after), level: significanceLevel(cells.pairs, t),
	}
	unlikeTimes := whyTimesDiffer(before, after)
	for _, m := range comparedMetrics {
		if err := c.judge(m, t, unlikeTimes); err != nil {
			return nil, err
		}
	}
	c.omit(allMetrics, len(cells.missing), "only the first run has them")
	c.omit(allMetrics, cells.added, "only the second run has them")
	c.omit(allMetrics, len(cells.unlike), "the runs give one name to different workloads or links")
	if len(c.Regressions) > 0 {
		c.Verdict = "regression"
	}
	return c, nil
}

// omit records that a metric was not judged in so many cells.
func (c *Comparison) omit(metric string, cells int, reason string) {
	at := slices.IndexFunc(c.NotJudged, func(o omission) bool { return o.Metric == metric && o.Reason == reason })
	if at >= 0 {
		c.NotJudged[at].Cells += cells
	} else if cells > 0 {
		c.NotJudged = append(c.NotJudged, omission{Metric: metric, Cells: cells, Reason: reason})
	}
}

// noThreshold is the reason for leaving out a metric that nobody has asked for.
const noThreshold = "no threshold is set"

// judge judges one metric in every cell. unlikeTimes is what whyTimesDiffer says of the runs.
func (c *Comparison) judge(m metric, t Thresholds, unlikeTimes string) error {
	g, named := t.guardOf(m)
	timesDiffer := m.timed && unlikeTimes != ""
	switch {
	case !named:
		c.omit(m.name, c.Cells, noThreshold)
	case g.isOff():
		c.omit(m.name, c.Cells, "the threshold is off")
	case timesDiffer && g.demanded:
		return fmt.Errorf("%s, so their %s says nothing", unlikeTimes, m.name)
	case timesDiffer:
		c.omit(m.name, c.Cells, unlikeTimes)
	case g.demanded:
		return c.judgeEveryCell(m, g.percent)
	default:
		c.judgeTime(m, g.percent)
	}
	return nil
}

func (p pair) change(m metric) change {
	from, to := p.medians(m)
	return change{CellID: p.after.CellID, Metric: m.name, Before: from, After: to, format: m.format}
}

// record files a change by whether it is past its threshold, and whether it is real.
func (c *Comparison) record(found change, pastThreshold, proven bool) {
	switch {
	case pastThreshold && proven:
		c.Regressions = append(c.Regressions, found)
	case pastThreshold:
		c.Unproven = append(c.Unproven, found)
	case proven:
		c.Changes = append(c.Changes, found)
	}
}

// judgeEveryCell judges a metric that has a threshold of its own. Where the metric
// varies, a change is real only if the rank test shows it.
func (c *Comparison) judgeEveryCell(m metric, percent float64) error {
	judged := 0
	for _, p := range c.pairs {
		found := p.change(m)
		// A figure that a run file lacks reads as zero, which must not pass for a gain.
		if !m.noisy && found.After == 0 && found.Before > 0 {
			c.omit(m.name, 1, "the second run has no figure")
			continue
		}
		judged++
		pastThreshold := found.growsPast(percent)
		proven := found.Before != found.After
		// Bytes and messages are guarded by default, so they need trials only once they have grown.
		if p.varies(m) && (m.noisy || pastThreshold) {
			if err := p.checkTrials(m, c.level); err != nil {
				return err
			}
		}
		if proven && p.varies(m) {
			proven = stats.ChanceApart(m.values(&p.before), m.values(&p.after)) <= c.level
		}
		c.record(found, pastThreshold, proven)
	}
	if judged > 0 {
		c.Judged = append(c.Judged, judgement{Metric: m.name, Cells: judged, ThresholdPercent: percent})
	}
	return nil
}

// judgeTime judges a latency in the cells that allow it.
func (c *Comparison) judgeTime(m metric, percent float64) {
	var usable []pair
	for _, p := range c.pairs {
		switch {
		case m.median(&p.before) == 0 || m.median(&p.after) == 0:
			c.omit(m.name, 1, "it was not measured in both runs")
		case strings.Contains(p.after.Method, runMark):
			c.omit(m.name, 1, "the cells were joined from other runs, whose machines may differ")
		case p.trials() < trialsMin:
			c.omit(m.name, 1, fmt.Sprintf("too few trials; each run needs %d", trialsMin))
		default:
			usable = append(usable, p)
		}
	}
	if usable == nil {
		return
	}
	noise := noiseByLink(usable, m, c.busyLinks)
	for _, p := range usable {
		factor := noise[p.after.Link] * (1 + percent/100)
		before := m.values(&p.before)
		after := m.values(&p.after)
		found := p.change(m)
		c.record(found, found.growsPast(percent), isSlower(before, after, factor) || isSlower(after, before, factor))
	}
	percents := map[string]float64{}
	for link, factor := range noise {
		percents[link] = math.Round(100 * (factor - 1))
	}
	c.Judged = append(c.Judged, judgement{Metric: m.name, Cells: len(usable), ThresholdPercent: percent, NoisePercent: percents})
}

// checkTrials refuses samples in which the rank test could not show even the plainest change.
func (p pair) checkTrials(m metric, level float64) error {
	name := cellName(p.after.CellID)
	if m.median(&p.before) == 0 || m.median(&p.after) == 0 {
		return fmt.Errorf("the %s of %s was not measured in both", m.name, name)
	}
	before := len(p.before.Samples)
	after := len(p.after.Samples)
	if stats.LeastChance(before, after) <= level {
		return nil
	}
	needed := trialsMin
	for stats.LeastChance(needed, needed) > level {
		needed++
	}
	return failure.New(TooFewTrials, "%s has %d and %d trials, too few to show a change in %s", name, before, after, m.name).
		Advise(fmt.Sprintf("run both with {trials} %d or more", needed))
}

// falseAlarms is how often two runs of the same code may seem to the rank test to differ in any cell at all.
const falseAlarms = 0.05

// significanceLevel divides falseAlarms among the rank tests, which is Bonferroni's correction.
func significanceLevel(pairs []pair, t Thresholds) float64 {
	tests := 0
	for _, m := range comparedMetrics {
		g, _ := t.guardOf(m)
		for _, p := range pairs {
			if g.demanded && !g.isOff() && p.varies(m) {
				tests++
			}
		}
	}
	return falseAlarms / float64(max(tests, len(pairs)))
}
