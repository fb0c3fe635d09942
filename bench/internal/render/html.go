package render

import (
	_ "embed" // the page and its style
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
		"style": func() template.CSS { return template.CSS(style) },
		"color": func(s Series) int { return s.Color % paletteSize },
		"look":  Series.look,
		"svg": func(c Chart) (template.HTML, error) {
			svg, err := c.SVG() // which escapes its text
			return template.HTML(svg), err
		},
	}).Parse(pageText)
	if err != nil {
		return err
	}
	return page.Execute(w, d)
}
