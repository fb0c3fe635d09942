// Package render renders a document of text, tables and charts for a terminal,
// as Markdown, or as one HTML file that opens offline. Every string in it is
// plain text, and stays so in each of them.
package render

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/setmeet/setmeet/internal/wire"
)

// A Document has its conclusions first.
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

// A Table has some columns of words, and then figures.
type Table struct {
	Caption string
	Words   int
	Head    []string
	Rows    [][]string

	// In HTML, a table may show only its caption at first, and its rows may begin with links.
	Folded bool
	Links  []string
}

// Add appends a row, whose cells are separated by tabs in the format.
func (t *Table) Add(format string, args ...any) {
	var row []string
	for cell := range strings.SplitSeq(format, "\t") {
		// Cell by cell, so that a tab in a value cannot start another.
		n := strings.Count(cell, "%") - 2*strings.Count(cell, "%%")
		row, args = append(row, fmt.Sprintf(cell, args[:n]...)), args[n:]
	}
	t.Rows = append(t.Rows, row)
}

// Text writes the document for a terminal.
func (d *Document) Text(w io.Writer) error {
	var out strings.Builder
	heading := func(text, rule string) {
		fmt.Fprintf(&out, "%s\n%s\n\n", wire.Printable(text), strings.Repeat(rule, utf8.RuneCountInString(text)))
	}
	heading(d.Title, "=")
	for _, finding := range d.Findings {
		out.WriteString(wrap("* ", "  ", finding) + "\n")
	}
	for _, s := range d.Sections {
		heading(s.Heading, "-")
		for _, text := range s.Text {
			out.WriteString(wrap("", "", text) + "\n")
		}
		for _, t := range s.Tables {
			if t.Caption != "" {
				out.WriteString(wrap("", "", t.Caption))
			}
			out.WriteString(t.aligned() + "\n")
		}
	}
	_, err := io.WriteString(w, strings.TrimSuffix(out.String(), "\n"))
	return err
}

func wrap(first, later, text string) string {
	lines, line := "", first
	for word := range strings.FieldsSeq(wire.Printable(text)) {
		if utf8.RuneCountInString(line+word) > 100 {
			lines, line = lines+strings.TrimRight(line, " ")+"\n", later
		}
		line += word + " "
	}
	return lines + strings.TrimRight(line, " ") + "\n"
}

func (t *Table) aligned() (text string) {
	rows, widths := append([][]string{t.Head}, t.Rows...), make([]int, len(t.Head))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		for i, cell := range row {
			width := widths[i]
			if i < t.Words {
				width = -width
			}
			fmt.Fprintf(&out, "  %*s", width, wire.Printable(cell))
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// markup is what Markdown, or GitHub's links, mentions, emoji and mathematics, would act on.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#@$!]|:[-+/]|:\\b|[wW]\\.|^[-+=]|^[0-9]+[.)] ")

func literal(text string) string {
	return markup.ReplaceAllStringFunc(strings.TrimSpace(wire.Printable(text)), func(found string) string {
		at := strings.IndexFunc(found, func(r rune) bool { return r != 'w' && r != 'W' && (r < '0' || r > '9') })
		return found[:at] + `\` + found[at:]
	})
}

// Markdown writes the document as GitHub renders it.
func (d *Document) Markdown(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n\n", literal(d.Title))
	for _, finding := range d.Findings {
		fmt.Fprintf(&out, "- %s\n", literal(finding))
	}
	for _, s := range d.Sections {
		if len(s.Text)+len(s.Tables) == 0 {
			continue
		}
		fmt.Fprintf(&out, "\n## %s\n", literal(s.Heading))
		for _, text := range s.Text {
			fmt.Fprintf(&out, "\n%s\n", literal(text))
		}
		for _, t := range s.Tables {
			if t.Caption != "" {
				fmt.Fprintf(&out, "\n%s\n", literal(t.Caption))
			}
			out.WriteString("\n" + t.Markdown())
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Markdown returns the table without its caption.
func (t *Table) Markdown() string {
	var out strings.Builder
	for i, row := range append([][]string{t.Head}, t.Rows...) {
		for _, cell := range row {
			out.WriteString("| " + literal(cell) + " ")
		}
		if out.WriteString("|\n"); i == 0 {
			out.WriteString(strings.Repeat("|---", t.Words) + strings.Repeat("|--:", len(t.Head)-t.Words) + "|\n")
		}
	}
	return out.String()
}
