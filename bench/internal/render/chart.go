package render

import (
	"bytes"
	"fmt"
	"image/color"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/setmeet/setmeet/bench/internal/stats"
)

// A Chart is series of points on two axes.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
}

// A Series is measured, as markers, or predicted, as a broken line.
type Series struct {
	Name string
	// Color is an index into the palette, and also picks the marker's shape. Past its end the colours repeat, with other shapes.
	Color     int
	Predicted bool
	// Joined runs a line through the markers.
	Joined bool
	// Hollow draws only the markers' outlines, and dashes their line.
	Hollow bool
	Points []Point
}

// A Point is a place on a chart. It has an interval from Low to High, unless those are equal.
type Point struct{ X, Y, Low, High float64 }

// EstimateAt returns the point that shows an estimate, with its interval, at x.
func EstimateAt(x float64, e stats.Estimate) Point {
	return Point{X: x, Y: e.Value, Low: e.Low, High: e.High}
}

// WithPoints returns the series with a point added for each row.
func WithPoints[T any](s Series, rows []T, point func(T) Point) Series {
	for _, row := range rows {
		s.Points = append(s.Points, point(row))
	}
	return s
}

// Each colour is drawn as a stand-in that the page's style sheet then replaces,
// which lets one chart serve light and dark.
const (
	paletteSize = 8
	textColor   = paletteSize
	gridColor   = paletteSize + 1
	cardColor   = paletteSize + 2
)

func standIn(index int) color.Color { return color.NRGBA{R: 1, G: 2, B: uint8(index), A: 255} }

// paint returns the colour that colors.css gives to an index.
func paint(index int) string { return fmt.Sprintf("var(--c%d)", index) }

// A chart is about as wide as a phone, so that its text is not scaled down there.
const chartWidth, chartHeight = 340, 230

// SVG returns the chart without its title and legend.
func (c *Chart) SVG() (string, error) {
	p := plot.New()
	p.BackgroundColor = nil
	grid := plotter.NewGrid()
	grid.Horizontal.Color = standIn(gridColor)
	grid.Horizontal.Width = 0.7
	grid.Vertical.Color = nil
	p.Add(grid)
	for _, s := range c.Series {
		if err := c.add(p, s); err != nil {
			return "", fmt.Errorf("chart %q: %w", c.Title, err)
		}
	}
	if !c.Y.Log {
		// Some room is left below the lowest point, but not below zero.
		p.Y.Min = min(p.Y.Min, max(0, p.Y.Min-(p.Y.Max-p.Y.Min)/2))
	}
	c.X.style(&p.X)
	c.Y.style(&p.Y)
	canvas := vgsvg.New(chartWidth, chartHeight)
	p.Draw(draw.Crop(draw.New(canvas), 2, -8, 2, -6))
	var out bytes.Buffer
	if _, err := canvas.WriteTo(&out); err != nil {
		return "", err
	}
	_, svg, _ := strings.Cut(out.String(), "<svg")
	svg = "<svg" + svg // This drops the XML declaration.
	for i := range cardColor + 1 {
		svg = strings.ReplaceAll(svg, fmt.Sprintf("#0102%02X", i), paint(i))
	}
	return strings.ReplaceAll(svg, "font-family:Liberation Sans", "font-family:Liberation Sans,Arial,sans-serif"), nil
}

// intervalData holds points with their intervals, as the plotters take them.
type intervalData struct {
	plotter.XYs
	plotter.YErrors
}

// add draws a series. It leaves out what a logarithmic axis has no place for.
func (c *Chart) add(p *plot.Plot, s Series) error {
	var data intervalData
	for _, point := range s.Points {
		if c.X.Log && point.X <= 0 || c.Y.Log && point.Y <= 0 {
			continue
		}
		if point.Low == point.High || c.Y.Log && point.Low <= 0 {
			point.Low = point.Y
			point.High = max(point.Y, point.High)
		}
		if c.Y.Log {
			// The plotter takes Low as a distance from Y, in which a far smaller one would round to zero.
			point.Low = max(point.Low, point.Y/1e9)
		}
		data.XYs = append(data.XYs, plotter.XY{X: point.X, Y: point.Y})
		data.YErrors = append(data.YErrors, struct{ Low, High float64 }{point.Y - point.Low, point.High - point.Y})
	}
	if len(data.XYs) == 0 {
		return nil
	}
	line, dots, err := plotter.NewLinePoints(data)
	if err != nil {
		return err
	}
	intervals, err := plotter.NewYErrorBars(data)
	if err != nil {
		return err
	}
	line.Color = standIn(s.Color % paletteSize)
	line.Width = 1.4
	line.Dashes = s.dashes()
	dots.GlyphStyle = draw.GlyphStyle{Color: line.Color, Radius: 4, Shape: marker{s}}
	intervals.Color = line.Color
	intervals.CapWidth = 0
	switch {
	case s.Predicted:
		p.Add(line)
	case s.Joined:
		p.Add(line, intervals, dots)
	default:
		p.Add(intervals, dots)
	}
	return nil
}
