package render

import (
	"bytes"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A Chart is series of points on two axes.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
}

// An Axis has round numbers for ticks, unless it names its own.
type Axis struct {
	Label string
	Log   bool
	Ticks map[float64]string
}

// A Series is measured, as dots, or predicted, as a dashed line.
type Series struct {
	Name      string
	Color     int // an index into the palette; past its end, the shape and the line change
	Predicted bool
	Joined    bool // a line runs through the dots
	Points    []Point
}

// Paint returns the colour of the series on white.
func (s Series) Paint() string { return paletteLight[s.Color%paletteSize] }

// looks tell apart the series that share a colour. The style sheet has them too.
var looks = []struct {
	shape  draw.GlyphDrawer
	dashes []vg.Length
}{{draw.CircleGlyph{}, nil}, {draw.SquareGlyph{}, []vg.Length{1.4, 2}}, {draw.PyramidGlyph{}, []vg.Length{8, 2, 1.4, 2}}}

func (s Series) look() int { return s.Color / paletteSize % len(looks) }

// A Point has an interval, unless Low and High are equal.
type Point struct{ X, Y, Low, High float64 }

// Each colour is drawn as a stand-in that the page's style sheet then replaces,
// which lets one chart serve light and dark.
const (
	paletteSize = 8
	ink         = paletteSize
	rule        = paletteSize + 1
)

func standIn(index int) color.Color { return color.NRGBA{R: 1, G: 2, B: uint8(index), A: 255} }

var paletteLight = [...]string{"#0b7a75", "#d9591c", "#4263d6", "#a03cb0", "#9a7b00", "#c2255c", "#3f8f29", "#667085", "#475467", "#e4e7ec"}

// SVG returns the chart without its title and legend.
func (c *Chart) SVG() (string, error) {
	p := plot.New()
	p.BackgroundColor = nil
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = standIn(rule), nil
	p.Add(grid)
	for _, s := range c.Series {
		if err := c.add(p, s); err != nil {
			return "", fmt.Errorf("chart %q: %w", c.Title, err)
		}
	}
	if !c.Y.Log {
		p.Y.Min = min(p.Y.Min, max(0, p.Y.Min-(p.Y.Max-p.Y.Min)/2))
	}
	c.X.style(&p.X)
	c.Y.style(&p.Y)
	canvas := vgsvg.New(400, 250)
	p.Draw(draw.Crop(draw.New(canvas), 2, -8, 2, -6))
	var out bytes.Buffer
	if _, err := canvas.WriteTo(&out); err != nil {
		return "", err
	}
	_, svg, _ := strings.Cut(out.String(), "<svg")
	svg = "<svg" + svg // without the XML declaration
	for i, light := range paletteLight {
		svg = strings.ReplaceAll(svg, fmt.Sprintf("#0102%02X", i), fmt.Sprintf("var(--c%d,%s)", i, light))
	}
	return strings.ReplaceAll(svg, "font-family:Liberation Sans", "font-family:Liberation Sans,Arial,sans-serif"), nil
}

type bars struct {
	plotter.XYs
	plotter.YErrors
}

func (c *Chart) add(p *plot.Plot, s Series) error {
	var data bars
	for _, point := range s.Points {
		if c.X.Log && point.X <= 0 || c.Y.Log && point.Y <= 0 {
			continue
		}
		if point.Low == point.High || c.Y.Log && point.Low <= 0 {
			point.Low, point.High = point.Y, max(point.Y, point.High)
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
	paint := standIn(s.Color % paletteSize)
	line.Color, line.Width, line.Dashes = paint, 1.4, looks[s.look()].dashes
	dots.GlyphStyle = draw.GlyphStyle{Color: paint, Radius: 2.6 + vg.Length(min(s.look(), 1)), Shape: looks[s.look()].shape}
	intervals.Color, intervals.CapWidth = paint, 0
	switch {
	case s.Predicted:
		line.Dashes = []vg.Length{4, 3}
		p.Add(line)
	case s.Joined:
		p.Add(line, intervals, dots)
	default:
		p.Add(intervals, dots)
	}
	return nil
}

func (a Axis) style(axis *plot.Axis) {
	axis.Label.Text, axis.Label.Padding = a.Label, 4
	for _, text := range []*draw.TextStyle{&axis.Label.TextStyle, &axis.Tick.Label} {
		text.Color, text.Font.Variant, text.Font.Size = standIn(ink), "Sans", 10
	}
	axis.Color, axis.Tick.Color, axis.Tick.Length = standIn(rule), standIn(rule), 4
	var round plot.Ticker = plot.DefaultTicks{}
	if a.Ticks != nil && axis.Min <= axis.Max {
		axis.Min, axis.Max = axis.Min-0.25, axis.Max+0.25
	}
	if a.Log {
		if axis.Min > axis.Max { // nothing is plotted
			axis.Min, axis.Max = 1, 10
		}
		axis.Scale, axis.Min, axis.Max = plot.LogScale{}, axis.Min/1.2, axis.Max*1.2
		round = plot.TickerFunc(decades)
	}
	axis.Tick.Marker = plot.TickerFunc(func(least, most float64) (ticks []plot.Tick) {
		for value, label := range a.Ticks {
			ticks = append(ticks, plot.Tick{Value: value, Label: label})
		}
		if a.Ticks != nil {
			slices.SortFunc(ticks, func(x, y plot.Tick) int { return int(math.Copysign(1, x.Value-y.Value)) })
			return ticks
		}
		for _, tick := range round.Ticks(least, most) {
			if !tick.IsMinor() {
				ticks = append(ticks, plot.Tick{Value: tick.Value, Label: short(tick.Value)})
			}
		}
		return ticks
	})
}

// decades also marks 2 and 5 where there is room, and round numbers where even those are too few.
func decades(least, most float64) (ticks []plot.Tick) {
	if most/least < 10 {
		return plot.DefaultTicks{}.Ticks(least, most)
	}
	for power := math.Floor(math.Log10(least)); power <= math.Log10(most); power++ {
		for _, step := range []float64{1, 2, 5} {
			if value := step * math.Pow10(int(power)); least <= value && value <= most && (step == 1 || most/least < 200) {
				ticks = append(ticks, plot.Tick{Value: value, Label: "major"})
			}
		}
	}
	return ticks
}

func short(value float64) string {
	if math.Abs(value) < 1000 {
		return fmt.Sprintf("%.4g", value)
	}
	return strings.ReplaceAll(humanize.SIWithDigits(value, 2, ""), " ", "")
}
