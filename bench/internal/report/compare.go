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
)

// Thresholds are the percentages by which metrics may grow. Others are ignored.
type Thresholds map[string]float64

// ParseThresholds adds METRIC=PERCENT settings to the defaults.
func ParseThresholds(settings ...string) (Thresholds, error) {
	t := Thresholds{"bytes": 1, "messages": 0}
	var names []string
	for _, m := range guardable {
		names = append(names, m.name)
	}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		// Also by their names in the CSV.
		name = strings.NewReplacer("bits", "bytes", "_ms", "", "memory_bytes", "memory").Replace(name)
		percent, err := strconv.ParseFloat(strings.TrimSuffix(value, "%"), 64)
		if err != nil || !(percent >= 0) || !slices.Contains(names, name) {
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
	for _, timed := range []string{"latency", "cpu"} {
		if _, asked := t[timed]; asked && !sameMachine(before, after) {
			return fmt.Errorf("they are from different machines, so their %s says nothing", timed)
		}
	}
	return nil
}

// A pair is one cell in two runs.
type pair struct{ before, after runfile.Cell }

// pairsOf also returns the cells that only the first run has.
func pairsOf(before, after *runfile.Run) (pairs []pair, missing []runfile.Key) {
	g := gridOf(after)
	for _, was := range before.Cells {
		if c := g.at(was.Workload, entrantOf(was.Key), was.Link); c != nil {
			pairs = append(pairs, pair{was, *c})
		} else {
			missing = append(missing, was.Key)
		}
	}
	return pairs, missing
}

func cellName(k runfile.Key) string {
	return fmt.Sprintf("%q", entrantOf(k)+" on "+k.Link+" for "+k.Workload)
}

// CheckComplete refuses a second run that lacks any cell of the first.
func CheckComplete(before, after *runfile.Run) error {
	if _, missing := pairsOf(before, after); missing != nil {
		return fmt.Errorf("the second lacks %s of the first, such as %s", english.Plural(len(missing), "cell", ""), cellName(missing[0]))
	}
	return nil
}

// varies reports whether one seed can give two figures. A real server picks its own
// seeds, and a browser's auto plans on the round trip that it measures.
func (p pair) varies(m metric) bool {
	return m.noisy || p.after.Link == runfile.Real || p.after.Peer == "wasm" && plansForLink(&p.after)
}

// change compares the trials that both cells have, since those had the same seeds.
// Where the metric varies it takes them all, and is real only if chance would show
// as much no more often than the level.
func (p pair) change(m metric, level float64) (from, to float64, shown bool) {
	if !p.varies(m) {
		n := min(len(p.before.Samples), len(p.after.Samples))
		p.before.Samples, p.after.Samples = p.before.Samples[:n], p.after.Samples[:n]
	}
	a, b := m.values(&p.before), m.values(&p.after)
	if from, to = m.median(&p.before), m.median(&p.after); to < from {
		a, b = b, a
	}
	return from, to, from != to && (!p.varies(m) || stats.ChanceAbove(a, b) <= level)
}

// checkTrials refuses samples that could not show even the plainest change.
func (p pair) checkTrials(m metric, level float64) error {
	if m.median(&p.before) == 0 || m.median(&p.after) == 0 {
		return fmt.Errorf("the %s of %s was not measured in both", m.name, cellName(p.after.Key))
	}
	n, other := len(p.before.Samples), len(p.after.Samples)
	if stats.LeastChance(n, other) <= level {
		return nil
	}
	needed := 3
	for stats.LeastChance(needed, needed) > level {
		needed++
	}
	return fmt.Errorf("%s has %d and %d trials, too few to show a change in %s; run both with --trials %d or more", cellName(p.after.Key), n, other, m.name, needed)
}

// falseAlarms is how often two runs of the same code may differ in any cell at all.
const falseAlarms = 0.05

// levelFor shares that among the tests, as Bonferroni does.
func levelFor(pairs []pair, t Thresholds) float64 {
	tests := 0
	for _, p := range pairs {
		for _, m := range guardable {
			if _, guarded := t[m.name]; guarded && p.varies(m) {
				tests++
			}
		}
	}
	return falseAlarms / float64(max(tests, len(pairs)))
}

// Compare returns what differs between two runs, and how many of those changes are
// regressions. Its error means that they cannot be compared.
func Compare(before, after *runfile.Run, t Thresholds) (d *render.Document, regressions int, err error) {
	if err := checkComparable(before, after, t); err != nil {
		return nil, 0, err
	}
	pairs, missing := pairsOf(before, after)
	if pairs == nil {
		return nil, 0, errors.New("they have no cell in common")
	}
	head := []string{"Workload", "Method", "Link", "Metric", "Before", "After", "Change"}
	worse, others := render.Table{Words: 4, Head: head}, render.Table{Words: 4, Head: head}
	level, compared, unproven := levelFor(pairs, t), len(pairs), 0
	for _, p := range pairs {
		for _, m := range guardable {
			from, to, shown := p.change(m, level)
			percent := 100 * (to - from) / from
			threshold, guarded := t[m.name]
			// Bytes and messages are guarded unasked, so they need trials only once they have grown.
			if guarded && p.varies(m) && (m.noisy || percent > threshold) {
				if err := p.checkTrials(m, level); err != nil {
					return nil, 0, err
				}
			}
			add := func(table *render.Table) {
				table.Add("%s\t%s\t%s\t%s\t%s\t%s\t%+.1f%%", p.after.Workload, entrantOf(p.after.Key), p.after.Link, m.name, m.text(from), m.text(to), percent)
			}
			switch {
			case guarded && percent > threshold && shown:
				add(&worse)
			case guarded && percent > threshold:
				unproven++
			case shown && (guarded || m.name == "latency" && math.Abs(percent) > 10):
				add(&others)
			}
		}
	}
	d = &render.Document{Title: "Two runs compared", Findings: []string{
		fmt.Sprintf("%s in %s.", english.Plural(len(worse.Rows), "regression", ""), english.Plural(compared, "cell", "")),
	}}
	if unproven > 0 {
		d.Findings = append(d.Findings, fmt.Sprintf("Another %d medians are past their threshold, but their samples do not show a real change.", unproven))
	}
	if gone, added := len(missing), len(after.Cells)-compared; gone+added > 0 {
		d.Findings = append(d.Findings, fmt.Sprintf("Not compared: %d cells that only the first run has, and %d that only the second has.", gone, added))
	}
	for i, table := range []render.Table{worse, others} {
		if len(table.Rows) > 0 {
			d.Sections = append(d.Sections, render.Section{Heading: []string{"Regressions", "Other changes"}[i], Tables: []render.Table{table}})
		}
	}
	d.Sections = append(d.Sections, render.Section{Heading: "The runs", Text: []string{
		strings.TrimLeft(before.Label+". ", ". ") + provenance(before), strings.TrimLeft(after.Label+". ", ". ") + provenance(after),
	}})
	return d, len(worse.Rows), nil
}
