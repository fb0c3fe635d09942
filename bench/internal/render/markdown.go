package render

import (
	"fmt"
	"html"
	"io"
	"regexp"
	"strings"

	"github.com/setmeet/setmeet/internal/wire"
)

// markup is what Markdown, or GitHub's links, mentions, emoji and mathematics, would act on.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#@$!]|:[-+/]|:\\b|[wW]{3}\\.|^[-+=]|^[0-9]+[.)] ")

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
	blocks := []string{"# " + literal(d.Title) + "\n"}
	blocks = append(blocks, d.Opening.markdown()...)
	blocks = append(blocks, Section{Items: d.Findings}.markdown()...)
	for _, s := range d.Sections {
		if content := s.markdown(); content != nil {
			blocks = append(blocks, "## "+literal(s.Heading)+"\n")
			blocks = append(blocks, content...)
		}
	}
	_, err := io.WriteString(w, strings.Join(blocks, "\n"))
	return err
}

// markdown returns the section's blocks, without its heading.
func (s Section) markdown() []string {
	var blocks []string
	for _, text := range s.Text {
		blocks = append(blocks, literal(text)+"\n")
	}
	var list strings.Builder
	for _, item := range s.Items {
		fmt.Fprintf(&list, "- %s\n", literal(item))
	}
	if list.Len() > 0 {
		blocks = append(blocks, list.String())
	}
	for _, t := range s.textTables() {
		switch {
		case t.Folded:
			// A backslash does not work within HTML, but GitHub makes no mention or link of code.
			summary := html.EscapeString(wire.Printable(t.Caption))
			blocks = append(blocks, "<details><summary><code>"+summary+"</code></summary>\n", t.Markdown(), "</details>\n")
		case t.Caption != "":
			blocks = append(blocks, literal(t.Caption)+"\n", t.Markdown())
		default:
			blocks = append(blocks, t.Markdown())
		}
	}
	for _, note := range s.Notes {
		blocks = append(blocks, literal(note)+"\n")
	}
	return blocks
}

// plainCode matches the text that is safe between backticks in a table.
var plainCode = regexp.MustCompile(`^[-. \w]+$`)

// Markdown returns the table without its caption.
func (t *Table) Markdown() string {
	var out strings.Builder
	for _, head := range t.Head {
		out.WriteString("| " + literal(head) + " ")
	}
	out.WriteString("|\n")
	out.WriteString(strings.Repeat("|---", t.TextColumns))
	out.WriteString(strings.Repeat("|--:", len(t.Head)-t.TextColumns))
	out.WriteString("|\n")
	for r, row := range t.Rows {
		for c, cell := range row {
			d := t.decorationAt(r, c)
			text := literal(cell)
			if d.Code && plainCode.MatchString(cell) {
				text = "`" + cell + "`"
			}
			if d.Note != "" {
				text += " (" + literal(d.Note) + ")"
			}
			out.WriteString("| " + text + " ")
		}
		out.WriteString("|\n")
	}
	return out.String()
}
