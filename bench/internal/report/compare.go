package report

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/stats"
	"github.com/setmeet/setmeet/internal/failure"
)

// TooFewTrials is a comparison whose samples could not show even the plainest change.
const TooFewTrials failure.Code = "too-few-trials"

// Thresholds give, by a metric's name, the percentage by which it may grow. A metric
// without a threshold is never a regression.
type Thresholds map[string]float64

// csvNames lets a threshold also name a metric as the CSV does.
var csvNames = strings.NewReplacer("bits", "bytes", "_ms", "", "memory_bytes", "memory")

// ParseThresholds adds METRIC=PERCENT settings to the defaults.
func ParseThresholds(settings ...string) (Thresholds, error) {
	t := Thresholds{bytesUsed.name: 1, messages.name: 0}
	var names []string
	for _, m := range comparedMetrics {
		names = append(names, m.name)
	}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		name = csvNames.Replace(name)
		percent, err := strconv.ParseFloat(strings.TrimSuffix(value, "%"), 64)
		if err != nil || percent < 0 || math.IsNaN(percent) || !slices.Contains(names, name) {
			return nil, fmt.Errorf("the threshold %.50q is not METRIC=PERCENT, with one of %s", setting, strings.Join(names, ", "))
		}
		t[name] = percent
	}
	return t, nil
}

func checkComparable(before, after *runfile.Run, t Thresholds) error {
	if before.Kind == runfile.Lock || after.Kind == runfile.Lock {
		return errors.New("a lock's figures depend on timing, so none is guarded; `bench report` shows two runs side by side")
	}
	if before.Seed != after.Seed {
		return fmt.Errorf("their seeds differ, %d and %d, and so do their sets", before.Seed, after.Seed)
	}
	for _, w := range after.Workloads {
		if old, known := before.Workload(w.Name); known && old != w {
			return fmt.Errorf("their workloads named %q differ", w.Name)
		}
	}
	for _, timed := range []metric{latency, cpu} {
		if _, asked := t[timed.name]; asked && !sameMachine(before, after) {
			return fmt.Errorf("they are from different machines, so their %s says nothing", timed.name)
		}
	}
	return nil
}

// A pair is one cell in two runs.
type pair struct{ before, after runfile.Cell }

// pairsOf returns the cells that both runs have, and those that only the first has.
func pairsOf(before, after *runfile.Run) (pairs []pair, missing []runfile.CellID) {
	g := gridOf(after)
	for _, old := range before.Cells {
		if c := g.at(old.Workload, columnOf(old.CellID), old.Link); c != nil {
			pairs = append(pairs, pair{before: old, after: *c})
		} else {
			missing = append(missing, old.CellID)
		}
	}
	return pairs, missing
}

func cellName(id runfile.CellID) string {
	return strconv.Quote(columnOf(id) + " on " + id.Link + " for " + id.Workload)
}

// CheckComplete refuses a second run that lacks any cell of the first.
func CheckComplete(before, after *runfile.Run) error {
	if _, missing := pairsOf(before, after); missing != nil {
		return fmt.Errorf("the second lacks %s of the first, such as %s", english.Plural(len(missing), "cell", ""), cellName(missing[0]))
	}
	return nil
}

// varies reports whether one seed can give two figures. A real server picks its own
// seeds, and a browser plans on the round trip that it measures.
func (p pair) varies(m metric) bool {
	return m.noisy || p.after.Link == runfile.Real || p.after.Peer == runfile.Wasm && plansForLink(&p.after)
}

// change returns a metric's two medians, and whether they really differ. A metric
// that does not vary is compared on the trials that both cells have, since those had
// the same seeds. One that varies is compared on all, and really differs only if
// chance would show as much no more often than the significance level.
func (p pair) change(m metric, level float64) (from, to float64, significant bool) {
	if !p.varies(m) {
		trials := min(len(p.before.Samples), len(p.after.Samples))
		p.before.Samples = p.before.Samples[:trials]
		p.after.Samples = p.after.Samples[:trials]
	}
	from = m.median(&p.before)
	to = m.median(&p.after)
	if from == to || !p.varies(m) {
		return from, to, from != to
	}
	lower := m.values(&p.before)
	higher := m.values(&p.after)
	if to < from {
		lower, higher = higher, lower
	}
	return from, to, stats.ChanceAbove(lower, higher) <= level
}

// checkTrials refuses samples that could not show even the plainest change.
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
	needed := 3
	for stats.LeastChance(needed, needed) > level {
		needed++
	}
	return failure.New(TooFewTrials, "%s has %d and %d trials, too few to show a change in %s", name, before, after, m.name).
		Advise(fmt.Sprintf("run both with {trials} %d or more", needed))
}

// falseAlarms is how often two runs of the same code may seem to differ in any cell at all.
const falseAlarms = 0.05

// significanceLevel divides falseAlarms among the tests, which is Bonferroni's correction.
func significanceLevel(pairs []pair, t Thresholds) float64 {
	tests := 0
	for _, p := range pairs {
		for _, m := range comparedMetrics {
			if _, guarded := t[m.name]; guarded && p.varies(m) {
				tests++
			}
		}
	}
	return falseAlarms / float64(max(tests, len(pairs)))
}

// A comparison collects the changes between two runs.
type comparison struct {
	thresholds          Thresholds
	level               float64
	regressions, others render.Table
	// unproven counts the medians that are past their threshold, perhaps by chance.
	unproven int
}

// add records the change in one metric of one cell, if that is worth telling.
func (c *comparison) add(p pair, m metric) error {
	from, to, significant := p.change(m, c.level)
	percent := 100 * (to - from) / from
	threshold, guarded := c.thresholds[m.name]
	pastThreshold := guarded && percent > threshold
	// Bytes and messages are guarded by default, so they need trials only once they have grown.
	if guarded && p.varies(m) && (m.noisy || pastThreshold) {
		if err := p.checkTrials(m, c.level); err != nil {
			return err
		}
	}
	row := []string{p.after.Workload, columnOf(p.after.CellID), p.after.Link, m.name, m.format(from), m.format(to), fmt.Sprintf("%+.1f%%", percent)}
	notable := guarded || m.name == latency.name && math.Abs(percent) > 10
	switch {
	case pastThreshold && significant:
		c.regressions.Rows = append(c.regressions.Rows, row)
	case pastThreshold:
		c.unproven++
	case significant && notable:
		c.others.Rows = append(c.others.Rows, row)
	}
	return nil
}

// Compare returns what differs between two runs, and how many of those changes are
// regressions. An error means that they cannot be compared.
func Compare(before, after *runfile.Run, t Thresholds) (d *render.Document, regressions int, err error) {
	if err := checkComparable(before, after, t); err != nil {
		return nil, 0, err
	}
	pairs, missing := pairsOf(before, after)
	if pairs == nil {
		return nil, 0, errors.New("they have no cell in common")
	}
	empty := render.Table{TextColumns: 4, Head: []string{"Workload", "Method", "Link", "Metric", "Before", "After", "Change"}}
	c := comparison{thresholds: t, level: significanceLevel(pairs, t), regressions: empty, others: empty}
	for _, p := range pairs {
		for _, m := range comparedMetrics {
			if err := c.add(p, m); err != nil {
				return nil, 0, err
			}
		}
	}
	regressions = len(c.regressions.Rows)
	d = &render.Document{Title: "Two runs compared"}
	d.Findings = []string{fmt.Sprintf("%s in %s.", english.Plural(regressions, "regression", ""), english.Plural(len(pairs), "cell", ""))}
	if c.unproven > 0 {
		d.Findings = append(d.Findings, fmt.Sprintf("Another %d medians are past their threshold, but their samples do not show a real change.", c.unproven))
	}
	added := len(after.Cells) - len(pairs)
	if len(missing)+added > 0 {
		d.Findings = append(d.Findings, fmt.Sprintf("Not compared: %d cells that only the first run has, and %d that only the second has.", len(missing), added))
	}
	if regressions > 0 {
		d.Sections = append(d.Sections, render.Section{Heading: "Regressions", Tables: []render.Table{c.regressions}})
	}
	if len(c.others.Rows) > 0 {
		d.Sections = append(d.Sections, render.Section{Heading: "Other changes", Tables: []render.Table{c.others}})
	}
	d.Sections = append(d.Sections, render.Section{Heading: "The runs", Text: []string{describeRun(before), describeRun(after)}})
	return d, regressions, nil
}

func describeRun(r *runfile.Run) string {
	if r.Label == "" {
		return provenance(r)
	}
	return r.Label + ". " + provenance(r)
}
