// Package render writes a document of text, tables and charts for a terminal,
// as Markdown, or as one HTML file that opens offline. Every string in it is
// plain text, and stays so in each of them.
package render

import (
	"fmt"
	"strings"
)

// A Document is a report whose conclusions, the findings, come before its sections.
type Document struct {
	Title    string
	Findings []string
	Sections []Section
}

// A Section shows its text, charts and tables in that order. Only HTML has charts.
type Section struct {
	Heading string
	Text    []string
	Charts  []Chart
	Tables  []Table
}

// A Table has some columns of text, and then columns of figures.
type Table struct {
	Caption string
	// TextColumns is how many columns, from the left, hold text. The rest are aligned to the right.
	TextColumns int
	Head        []string
	Rows        [][]string

	// Folded makes HTML show only the caption until the reader opens the table.
	Folded bool
	// Decorations has what some cells show beside their text, by row and column.
	Decorations map[[2]int]Decoration
}

// A Decoration adds to a table's cell. Only HTML shows all of it.
type Decoration struct {
	// Link is the address that the cell links to.
	Link  string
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
