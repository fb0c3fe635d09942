package results

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/setmeet/setmeet/internal/bench/runfile"
	"github.com/setmeet/setmeet/internal/bench/sample"
	"github.com/setmeet/setmeet/internal/report"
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
		if _, asked := t[timed]; asked && (before.Machine.CPU != after.Machine.CPU || before.Machine.Cores != after.Machine.Cores) {
			return fmt.Errorf("they are from different machines, so their %s says nothing", timed)
		}
	}
	return nil
}

// change compares the trials that both cells have, since those had the same seeds.
// For a noisy metric it takes them all, and is real only if they show it.
func (m metric) change(before, after runfile.Cell) (from, to float64, shown bool) {
	if !m.noisy {
		n := min(len(before.Samples), len(after.Samples))
		before.Samples, after.Samples = before.Samples[:n], after.Samples[:n]
	}
	a, b := m.values(&before), m.values(&after)
	from, to = m.median(&before), m.median(&after)
	return from, to, from != to && (!m.noisy || sample.Above(a, b) || sample.Above(b, a))
}

// Compare returns what differs between two runs, and how many of those changes are
// regressions. Its error means that they cannot be compared.
func Compare(before, after *runfile.Run, t Thresholds) (d *report.Document, regressions int, err error) {
	if err := checkComparable(before, after, t); err != nil {
		return nil, 0, err
	}
	head := []string{"Workload", "Method", "Link", "Metric", "Before", "After", "Change"}
	worse, others := report.Table{Words: 4, Head: head}, report.Table{Words: 4, Head: head}
	old, compared, unproven := gridOf(before), 0, 0
	for _, c := range after.Cells {
		was := old.at(c.Workload, entrantOf(c.Key), c.Link)
		if was == nil {
			continue
		}
		compared++
		for _, m := range guardable {
			from, to, shown := m.change(*was, c)
			percent := 100 * (to - from) / from
			threshold, guarded := t[m.name]
			switch {
			case guarded && percent > threshold && shown:
				worse.Add("%s\t%s\t%s\t%s\t%s\t%s\t%+.1f%%", c.Workload, entrantOf(c.Key), c.Link, m.name, m.text(from), m.text(to), percent)
			case guarded && percent > threshold:
				unproven++
			case shown && (guarded || m.name == "latency" && math.Abs(percent) > 10):
				others.Add("%s\t%s\t%s\t%s\t%s\t%s\t%+.1f%%", c.Workload, entrantOf(c.Key), c.Link, m.name, m.text(from), m.text(to), percent)
			}
		}
	}
	if compared == 0 {
		return nil, 0, errors.New("they have no cell in common")
	}
	d = &report.Document{Title: "Two runs compared", Findings: []string{
		fmt.Sprintf("%s in %s.", english.Plural(len(worse.Rows), "regression", ""), english.Plural(compared, "cell", "")),
	}}
	if unproven > 0 {
		d.Findings = append(d.Findings, fmt.Sprintf("Another %d medians are past their threshold, but their samples do not show a real change.", unproven))
	}
	if gone, added := len(before.Cells)-compared, len(after.Cells)-compared; gone+added > 0 {
		d.Findings = append(d.Findings, fmt.Sprintf("Not compared: %d cells that only the first run has, and %d that only the second has.", gone, added))
	}
	for i, table := range []report.Table{worse, others} {
		if len(table.Rows) > 0 {
			d.Sections = append(d.Sections, report.Section{Heading: []string{"Regressions", "Other changes"}[i], Tables: []report.Table{table}})
		}
	}
	d.Sections = append(d.Sections, report.Section{Heading: "The runs", Text: []string{
		strings.TrimLeft(before.Label+". ", ". ") + provenance(before), strings.TrimLeft(after.Label+". ", ". ") + provenance(after),
	}})
	return d, len(worse.Rows), nil
}
