package render

import (
	"fmt"
	"strings"
)

// A Table has some columns of text, and then columns of figures.
type Table struct {
	Caption string
	// TextColumns is how many columns, from the left, hold text. The rest are aligned to the right.
	TextColumns int
	Head        []string
	Rows        [][]string
	// Decorations has what some cells show beside their text, by row and column.
	Decorations map[[2]int]Decoration

	// The rest is only for HTML.

	// Groups name runs of columns, from the left.
	Groups []Group
	// Folded shows only the caption until the reader opens the table.
	Folded bool
	// Cards wraps the cells' text, and on a narrow screen shows each row as a card.
	Cards bool
}

// A Group is a heading over several columns. It may have no name.
type Group struct {
	Name    string
	Columns int
}

// A Tone is the emphasis of a cell in HTML. The cell's text must make sense without it.
type Tone string

// These are the tones, which the style sheet knows by their values.
const (
	Strong Tone = "strong"
	Good   Tone = "good"
	Bad    Tone = "bad"
)

// A Decoration adds to a table's cell. Only HTML shows its tone, links and spark.
type Decoration struct {
	// Note is a remark in small print.
	Note string
	// Code says that the text is to be typed.
	Code bool
	Tone Tone
	// Link is the address that the cell's text links to, and Links follow that text.
	Link  string
	Links []Link
	Spark *Spark
}

// Decorate sets the decoration of a cell in the row that will be appended next.
func (t *Table) Decorate(column int, d Decoration) {
	if t.Decorations == nil {
		t.Decorations = map[[2]int]Decoration{}
	}
	t.Decorations[[2]int{len(t.Rows), column}] = d
}

func (t *Table) decorationAt(row, column int) Decoration { return t.Decorations[[2]int{row, column}] }

// Add appends a row, whose cells are separated by tabs in the format.
func (t *Table) Add(format string, args ...any) {
	var row []string
	for cell := range strings.SplitSeq(format, "\t") {
		// Each cell is formatted by itself, so that a tab in a value cannot start another.
		verbs := strings.Count(cell, "%") - 2*strings.Count(cell, "%%")
		row = append(row, fmt.Sprintf(cell, args[:verbs]...))
		args = args[verbs:]
	}
	t.Rows = append(t.Rows, row)
}
