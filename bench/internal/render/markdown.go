package render

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/setmeet/setmeet/internal/wire"
)

// markup is what Markdown, or GitHub's links, mentions, emoji and mathematics, would act on.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#@$!]|:[-+/]|:\\b|[wW]\\.|^[-+=]|^[0-9]+[.)] ")

// literal escapes text so that Markdown shows it as it is.
func literal(text string) string {
	return markup.ReplaceAllStringFunc(strings.TrimSpace(wire.Printable(text)), func(found string) string {
		// A backslash works only before punctuation, so it skips a leading w or number.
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
	writeRow := func(row []string) {
		for _, cell := range row {
			out.WriteString("| " + literal(cell) + " ")
		}
		out.WriteString("|\n")
	}
	writeRow(t.Head)
	out.WriteString(strings.Repeat("|---", t.TextColumns))
	out.WriteString(strings.Repeat("|--:", len(t.Head)-t.TextColumns))
	out.WriteString("|\n")
	for _, row := range t.Rows {
		writeRow(row)
	}
	return out.String()
}
