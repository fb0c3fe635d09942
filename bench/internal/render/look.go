package render

import (
	"fmt"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A shape is the corners of a marker, around its centre and with y upwards.
type shape [][2]float64

// shapes has one for each colour, so that series differ for a reader who cannot tell their colours apart.
var shapes = [paletteSize]shape{
	{{3.6, 0}, {3.1, 1.8}, {1.8, 3.1}, {0, 3.6}, {-1.8, 3.1}, {-3.1, 1.8}, {-3.6, 0}, {-3.1, -1.8}, {-1.8, -3.1}, {0, -3.6}, {1.8, -3.1}, {3.1, -1.8}},
	{{-3, -3}, {3, -3}, {3, 3}, {-3, 3}},
	{{0, 4.4}, {-4, -3}, {4, -3}},
	{{0, 4.4}, {-4.4, 0}, {0, -4.4}, {4.4, 0}},
	{{0, -4.4}, {-4, 3}, {4, 3}},
	{{0, 5}, {1.5, 1.5}, {5, 0}, {1.5, -1.5}, {0, -5}, {-1.5, -1.5}, {-5, 0}, {-1.5, 1.5}},
	{{4.4, 0}, {-3, 4}, {-3, -4}},
	{{-3.4, 3.6}, {3.4, 3.6}, {-3.4, -3.6}, {3.4, -3.6}},
}

// predictedDashes tell apart the lines that have no markers.
var predictedDashes = [][]vg.Length{{12, 3}, {5, 3}, {8, 2.5, 1.5, 2.5}, {1.5, 2.5}}

// shape moves on by one each time that the colours repeat.
func (s Series) shape() shape { return shapes[(s.Color+s.Color/paletteSize)%len(shapes)] }

func (s Series) dashes() []vg.Length {
	switch {
	case s.Predicted:
		return predictedDashes[s.Color%len(predictedDashes)]
	case s.Hollow:
		return []vg.Length{5, 2}
	}
	return nil
}

// A marker draws the points of a series.
type marker struct{ Series }

// DrawGlyph implements draw.GlyphDrawer.
func (m marker) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, centre vg.Point) {
	var outline vg.Path
	for i, corner := range m.shape() {
		at := centre.Add(vg.Point{X: vg.Length(corner[0]), Y: vg.Length(corner[1])})
		if i == 0 {
			outline.Move(at)
		} else {
			outline.Line(at)
		}
	}
	outline.Close()
	if !m.Hollow {
		c.Fill(outline)
		return
	}
	c.SetColor(standIn(cardColor))
	c.Fill(outline)
	c.SetLineStyle(draw.LineStyle{Color: style.Color, Width: 1.2})
	c.Stroke(outline)
}

// key returns the series' line and marker for a legend, as SVG elements that are 32 wide and centred on the origin.
func (s Series) key() string {
	var out strings.Builder
	color := paint(s.Color % paletteSize)
	if s.Predicted || s.Joined {
		dashes := strings.Trim(fmt.Sprint(s.dashes()), "[]")
		fmt.Fprintf(&out, `<path d="M-16 0H16" style="stroke:%s" stroke-width="1.5" stroke-dasharray="%s"/>`, color, dashes)
	}
	if s.Predicted {
		return out.String()
	}
	var corners []string
	for _, corner := range s.shape() {
		corners = append(corners, fmt.Sprintf("%g,%g", corner[0], 0-corner[1]))
	}
	fill := color
	if s.Hollow {
		fill = paint(cardColor)
	}
	fmt.Fprintf(&out, `<polygon points="%s" style="stroke:%s;fill:%s" stroke-width="1.2"/>`, strings.Join(corners, " "), color, fill)
	return out.String()
}
