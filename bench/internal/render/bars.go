package render

import (
	"math"
	"strings"
)

// Bars is a picture with a row for each thing and a bar for each measure of it. In HTML
// it is made of text and boxes, so its words keep their size on any screen.
type Bars struct {
	Title string
	// Measures names the columns. Each has a linear scale of its own, from zero.
	Measures []string
	Groups   []BarGroup
}

// A BarGroup is rows of one kind, under a name.
type BarGroup struct {
	Name string
	// Hatched tells the group's bars from the solid ones by more than their colour.
	Hatched bool
	Rows    []BarRow
}

// A BarRow has a bar for each measure.
type BarRow struct {
	Name, Note string
	Bars       []Bar
}

// A Bar is a figure, and how to write it.
type Bar struct {
	Value float64
	Text  string
}

// percent returns a bar's length, as a percentage of the longest of its measure.
func (b *Bars) percent(measure int, bar Bar) float64 {
	if bar.Value <= 0 {
		return 0
	}
	longest := bar.Value
	for _, group := range b.Groups {
		for _, row := range group.Rows {
			longest = max(longest, row.Bars[measure].Value)
		}
	}
	return math.Ceil(1000*bar.Value/longest) / 10
}

// table draws the bars in characters.
func (b *Bars) table() Table {
	const percentPerBlock = 10
	t := Table{Caption: b.Title, Head: append([]string{"", ""}, b.Measures...)}
	t.TextColumns = len(t.Head)
	for _, group := range b.Groups {
		block := "█"
		if group.Hatched {
			block = "░"
		}
		for _, row := range group.Rows {
			cells := []string{group.Name, row.Name}
			for measure, bar := range row.Bars {
				blocks := int(math.Round(b.percent(measure, bar) / percentPerBlock))
				cells = append(cells, strings.TrimSpace(strings.Repeat(block, blocks)+" "+bar.Text))
			}
			t.Decorate(1, Decoration{Note: row.Note})
			t.Rows = append(t.Rows, cells)
		}
	}
	return t
}
