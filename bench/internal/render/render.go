// Package render writes a document of text, tables and charts for a terminal,
// as Markdown, or as one HTML file that opens offline. Every string in it is
// plain text, and stays so in each of them.
package render

// A Document is a report whose conclusions, the opening and the findings, come before its sections.
type Document struct {
	Title string
	// Links lead to other pages of a site. Only HTML has them.
	Links []Link
	// Opening has no heading, and may be empty.
	Opening  Section
	Findings []string
	Sections []Section
}

// A Link leads to an address.
type Link struct{ Text, Address string }

// A Section shows its parts in the order of its fields. Only HTML has charts.
type Section struct {
	Heading string
	Text    []string
	// Items are the points of a list.
	Items  []string
	Bars   *Bars
	Charts []Chart
	Tables []Table
	// Notes are the small print.
	Notes []string
}

// textTables returns the tables for a format without pictures, in which the bars are one too.
func (s Section) textTables() []Table {
	if s.Bars == nil {
		return s.Tables
	}
	return append([]Table{s.Bars.table()}, s.Tables...)
}
