package render

import (
	"fmt"
	"html"
	"strings"
)

// Image returns the chart as an SVG file, with its title and legend. It follows the reader's light or dark scheme.
func (c *Chart) Image() (string, error) {
	const (
		margin        = 10
		width         = chartWidth + 2*margin
		lineHeight    = 17
		legendColumns = 3
		titleRunes    = 44
	)
	plot, err := c.SVG()
	if err != nil {
		return "", err
	}
	var body strings.Builder
	y := margin
	for line := range strings.Lines(wrap(titleRunes, "", "", c.Title)) {
		y += lineHeight
		fmt.Fprintf(&body, `<text x="%d" y="%d" font-weight="bold">%s</text>`, margin, y, html.EscapeString(strings.TrimSpace(line)))
	}
	y += margin
	// The plot gives its size in points, which are 4/3 of this file's units.
	fmt.Fprintf(&body, `<g transform="translate(%d %d) scale(0.75)">%s</g>`, margin, y, plot)
	y += chartHeight
	for i, s := range c.Series {
		if i%legendColumns == 0 {
			y += lineHeight
		}
		x := margin + 16 + i%legendColumns*chartWidth/legendColumns
		fmt.Fprintf(&body, `<g transform="translate(%d %d)">%s<text x="21" y="4">%s</text></g>`, x, y, s.key(), html.EscapeString(s.Name))
	}
	height := y + lineHeight
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %d %d" font-family="Arial,sans-serif" font-size="12">`+
		`<style>%s</style><rect width="100%%" height="100%%" rx="6" style="fill:%s"/><g style="fill:%s">%s</g></svg>`+"\n",
		width*3/2, height*3/2, width, height, colors, paint(cardColor), paint(textColor), &body), nil
}
