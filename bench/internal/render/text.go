package render

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/setmeet/setmeet/internal/wire"
)

// textWidth is the column at which paragraphs wrap in a terminal.
const textWidth = 100

// Text writes the document for a terminal.
func (d *Document) Text(w io.Writer) error {
	var out strings.Builder
	out.WriteString(underlined(d.Title, "=") + "\n")
	d.Opening.writeText(&out)
	Section{Items: d.Findings}.writeText(&out)
	for _, s := range d.Sections {
		out.WriteString(underlined(s.Heading, "-") + "\n")
		s.writeText(&out)
	}
	_, err := io.WriteString(w, strings.TrimSuffix(out.String(), "\n"))
	return err
}

// writeText writes the section without its heading.
func (s Section) writeText(out *strings.Builder) {
	for _, text := range s.Text {
		out.WriteString(wrap(textWidth, "", "", text) + "\n")
	}
	for _, item := range s.Items {
		out.WriteString(wrap(textWidth, "* ", "  ", item) + "\n")
	}
	for _, t := range s.textTables() {
		if t.Caption != "" {
			out.WriteString(wrap(textWidth, "", "", t.Caption))
		}
		out.WriteString(t.aligned() + "\n")
	}
	for _, note := range s.Notes {
		out.WriteString(wrap(textWidth, "", "", note) + "\n")
	}
}

func underlined(text, mark string) string {
	return wire.Printable(text) + "\n" + strings.Repeat(mark, utf8.RuneCountInString(text)) + "\n"
}

// wrap breaks text into lines, with one indent for the first and another for the rest.
func wrap(width int, firstIndent, laterIndent, text string) string {
	var out strings.Builder
	line := firstIndent
	for word := range strings.FieldsSeq(wire.Printable(text)) {
		if utf8.RuneCountInString(line+word) > width {
			out.WriteString(strings.TrimRight(line, " ") + "\n")
			line = laterIndent
		}
		line += word + " "
	}
	out.WriteString(strings.TrimRight(line, " ") + "\n")
	return out.String()
}

// aligned returns the table with its cells padded into columns.
func (t *Table) aligned() string {
	rows := [][]string{t.Head}
	for r, row := range t.Rows {
		rows = append(rows, row)
		// The notes go on a line of their own, which keeps the table narrow.
		notes := make([]string, len(row))
		for c := range row {
			notes[c] = t.decorationAt(r, c).Note
		}
		if strings.Join(notes, "") != "" {
			rows = append(rows, notes)
		}
	}
	widths := make([]int, len(t.Head))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		for i, cell := range row {
			if i < t.TextColumns {
				fmt.Fprintf(&out, "  %-*s", widths[i], wire.Printable(cell))
			} else {
				fmt.Fprintf(&out, "  %*s", widths[i], wire.Printable(cell))
			}
		}
		out.WriteByte('\n')
	}
	return out.String()
}
