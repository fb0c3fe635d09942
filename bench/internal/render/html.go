package render

import (
	_ "embed" // The page and its style are embedded.
	"html/template"
	"io"
)

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	style string
)

// HTML writes the document as one file that loads nothing and runs nothing.
func (d *Document) HTML(w io.Writer) error {
	page, err := template.New("").Funcs(template.FuncMap{
		"style":      func() template.CSS { return template.CSS(style) },
		"color":      func(s Series) int { return s.Color % paletteSize },
		"look":       Series.look,
		"decoration": (*Table).decorationAt,
		"path":       (*Spark).path,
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
