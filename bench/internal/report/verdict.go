package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/setmeet/setmeet/bench/internal/render"
)

// changeRowsMax keeps a comparison within the size of a comment on a pull request.
const changeRowsMax = 40

// Document returns the comparison for people: the verdict, its grounds, and the changes.
func (c *Comparison) Document() *render.Document {
	d := &render.Document{Title: "Two runs compared: " + c.Verdict}
	d.Findings = []string{fmt.Sprintf("%s in %s.", english.Plural(len(c.Regressions), "regression", ""), cellCount(c.Cells))}
	if len(c.Unproven) > 0 {
		d.Findings = append(d.Findings, fmt.Sprintf("Past a threshold, but within the noise: %s.", english.Plural(len(c.Unproven), "median", "")))
	}
	d.Findings = append(d.Findings, c.describeJudged())
	d.Findings = append(d.Findings, c.describeOmissions()...)
	if c.busyLinks != nil && slices.ContainsFunc(c.Judged, func(j judgement) bool { return j.NoisePercent != nil }) {
		d.Findings = append(d.Findings, "Caution: in the second run, "+describeMissed(c.busyLinks))
	}
	add := func(heading, text string, changes []change, folded bool) {
		if len(changes) > 0 {
			d.Sections = append(d.Sections, changeSection(heading, text, changes, folded))
		}
	}
	add("Regressions", "These medians have grown past their thresholds.", c.Regressions, false)
	add("Perhaps noise", "These medians are past their thresholds, but the samples do not show a real change.", c.Unproven, true)
	add("Other changes", "These medians have really fallen, or have grown within their thresholds.", c.Changes, true)
	d.Sections = append(d.Sections, render.Section{Heading: "The runs", Tables: []render.Table{c.runsTable()}})
	return d
}

func cellCount(n int) string { return english.Plural(n, "cell", "") }

// inCells says to how many of the shared cells something applies, unless that is all.
func (c *Comparison) inCells(n int) string {
	if n == c.Cells {
		return ""
	}
	return " in " + cellCount(n)
}

func (c *Comparison) describeJudged() string {
	var parts []string
	for _, j := range c.Judged {
		limit := "which may grow by " + decimal(j.ThresholdPercent, 3) + "%"
		if j.ThresholdPercent == 0 {
			limit = "which may not grow"
		}
		limit += describeNoise(j.NoisePercent)
		parts = append(parts, j.Metric+c.inCells(j.Cells)+", "+limit)
	}
	return "Judged: " + cmp.Or(strings.Join(parts, "; "), "nothing") + "."
}

// describeNoise says how much more than its threshold a time was allowed to grow.
func describeNoise(percents map[string]float64) string {
	var parts []string
	for _, link := range slices.Sorted(maps.Keys(percents)) {
		if percents[link] > 0 {
			parts = append(parts, whole(percents[link])+"% on "+link)
		}
	}
	if parts == nil {
		return ""
	}
	return " beyond a noise of " + someOf(parts)
}

// describeOmissions returns a sentence for each reason, with the least surprising last.
func (c *Comparison) describeOmissions() []string {
	var reasons []string
	subjects := map[string][]string{}
	for _, o := range c.NotJudged {
		subject := o.Metric + c.inCells(o.Cells)
		if o.Metric == allMetrics {
			subject = cellCount(o.Cells)
		}
		subjects[o.Reason] = append(subjects[o.Reason], subject)
		if o.Reason != noThreshold {
			reasons = appendNew(reasons, o.Reason)
		}
	}
	var sentences []string
	for _, reason := range append(reasons, noThreshold) {
		if subjects[reason] != nil {
			sentences = append(sentences, fmt.Sprintf("Not judged: %s (%s).", english.WordSeries(subjects[reason], "and"), reason))
		}
	}
	return sentences
}

// size orders changes by their factor, whichever way they go.
func (c change) size() float64 { return math.Abs(math.Log(c.After / c.Before)) }

// growth writes a change as a percentage.
func growth(from, to float64) string {
	if from == 0 {
		return "from 0"
	}
	return fmt.Sprintf("%+.1f%%", 100*(to-from)/from)
}

// changeSection lists changes, the largest first.
func changeSection(heading, text string, changes []change, folded bool) render.Section {
	table := render.Table{TextColumns: 2, Head: []string{"Cell", "Metric", "Change", "Before", "After"}, Folded: folded}
	if folded {
		table.Caption = english.Plural(len(changes), "median", "")
	}
	changes = slices.SortedStableFunc(slices.Values(changes), func(a, b change) int { return cmp.Compare(b.size(), a.size()) })
	if len(changes) > changeRowsMax {
		text += fmt.Sprintf(" The table has the largest %d of %d, and the JSON has all.", changeRowsMax, len(changes))
		changes = changes[:changeRowsMax]
	}
	for _, c := range changes {
		table.Add("%s on %s for %s\t%s\t%s\t%s\t%s", clip(columnOf(c.CellID)), clip(c.Link), clip(c.Workload),
			c.Metric, growth(c.Before, c.After), c.format(c.Before), c.format(c.After))
	}
	return render.Section{Heading: heading, Text: []string{text}, Tables: []render.Table{table}}
}

// runsTable leaves out what neither run has.
func (c *Comparison) runsTable() render.Table {
	table := render.Table{TextColumns: 3, Head: []string{"", "Before", "After"}}
	add := func(name, before, after string) {
		if before+after != "" {
			table.Rows = append(table.Rows, []string{name, cmp.Or(clip(before), dash), cmp.Or(clip(after), dash)})
		}
	}
	add("Label", c.Before.Label, c.After.Label)
	add("Started, UTC", c.Before.date(), c.After.date())
	add("Commit", shortCommit(c.Before.Commit), shortCommit(c.After.Commit))
	add("Branch", c.Before.Branch, c.After.Branch)
	add("Testbed", c.Before.Testbed, c.After.Testbed)
	add("Machine", c.Before.Machine, c.After.Machine)
	add("Links", describeLinkModel(c.Before.LinkModel), describeLinkModel(c.After.LinkModel))
	return table
}
