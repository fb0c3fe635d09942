package render

import (
	_ "embed" // The page and its style are embedded.
	"html/template"
	"io"
	"strings"
)

var (
	//go:embed page.html
	pageText string
	//go:embed colors.css
	colors string
	//go:embed page.css
	layout string
)

// HTML writes the document as one file that loads nothing and runs nothing.
func (d *Document) HTML(w io.Writer) error {
	page, err := template.New("").Funcs(template.FuncMap{
		"style":      func() template.CSS { return template.CSS(colors + layout) },
		"key":        func(s Series) template.HTML { return template.HTML(s.key()) }, // A key holds no text.
		"classes":    (*Table).classesAt,
		"decoration": (*Table).decorationAt,
		"path":       (*Spark).path,
		"percent":    (*Bars).percent,
		"svg": func(c Chart) (template.HTML, error) {
			svg, err := c.SVG() // The SVG has its text escaped already.
			return template.HTML(svg), err
		},
	}).Parse(pageText)
	if err != nil {
		return err
	}
	return page.Execute(w, d)
}

// classesAt returns the style sheet's classes for a cell.
func (t *Table) classesAt(row, column int) string {
	classes := string(t.decorationAt(row, column).Tone)
	if column < t.TextColumns {
		classes += " words"
	}
	return strings.TrimSpace(classes)
}
