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
	for _, finding := range d.Findings {
		out.WriteString(wrap("* ", "  ", finding) + "\n")
	}
	for _, s := range d.Sections {
		out.WriteString(underlined(s.Heading, "-") + "\n")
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

func underlined(text, mark string) string {
	return wire.Printable(text) + "\n" + strings.Repeat(mark, utf8.RuneCountInString(text)) + "\n"
}

// wrap breaks text into lines, with one indent for the first and another for the rest.
func wrap(firstIndent, laterIndent, text string) string {
	var out strings.Builder
	line := firstIndent
	for word := range strings.FieldsSeq(wire.Printable(text)) {
		if utf8.RuneCountInString(line+word) > textWidth {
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
	rows := append([][]string{t.Head}, t.Rows...)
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
