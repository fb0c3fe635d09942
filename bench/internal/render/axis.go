package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
)

// An Axis is one of a chart's two scales.
type Axis struct {
	Label string
	Log   bool
	// Ticks gives the places to mark and their labels. If it is nil, round numbers are marked.
	Ticks map[float64]string
}

// style sets up the plot's axis, once the data has given that its range.
func (a Axis) style(axis *plot.Axis) {
	axis.Label.Text = a.Label
	axis.Label.Padding = 4
	for _, text := range []*draw.TextStyle{&axis.Label.TextStyle, &axis.Tick.Label} {
		text.Color = standIn(textColor)
		text.Font.Variant = "Sans"
		text.Font.Size = 12
	}
	axis.Color = standIn(gridColor)
	axis.Tick.Color = standIn(gridColor)
	axis.Tick.Length = 4
	axis.Tick.Marker = plot.TickerFunc(a.ticks)

	// The range is widened, so that no point lies on the chart's edge.
	empty := axis.Min > axis.Max
	if a.Ticks != nil && !empty {
		axis.Min -= 0.25
		axis.Max += 0.25
	}
	if a.Log {
		if empty {
			axis.Min, axis.Max = 1, 10
		}
		axis.Scale = plot.LogScale{}
		axis.Min /= 1.2
		axis.Max *= 1.2
	}
}

func (a Axis) ticks(least, most float64) []plot.Tick {
	var ticks []plot.Tick
	if a.Ticks != nil {
		for value, label := range a.Ticks {
			ticks = append(ticks, plot.Tick{Value: value, Label: label})
		}
		slices.SortFunc(ticks, func(x, y plot.Tick) int { return cmp.Compare(x.Value, y.Value) })
		return ticks
	}
	for _, value := range a.roundNumbers(least, most) {
		ticks = append(ticks, plot.Tick{Value: value, Label: tickLabel(value)})
	}
	return ticks
}

// roundNumbers returns the places to mark. A logarithmic axis that spans a decade
// has the powers of ten, and also their doubles and fivefolds where there is room.
func (a Axis) roundNumbers(least, most float64) []float64 {
	var values []float64
	if !a.Log || most/least < 10 {
		for _, tick := range (plot.DefaultTicks{}).Ticks(least, most) {
			if !tick.IsMinor() {
				values = append(values, tick.Value)
			}
		}
		return values
	}
	steps := []float64{1}
	if most/least < 200 {
		steps = []float64{1, 2, 5}
	}
	for power := math.Floor(math.Log10(least)); power <= math.Log10(most); power++ {
		for _, step := range steps {
			value := step * math.Pow10(int(power))
			if least <= value && value <= most {
				values = append(values, value)
			}
		}
	}
	return values
}

// tickLabel writes a large number with a prefix, such as 20k.
func tickLabel(value float64) string {
	if math.Abs(value) < 1000 {
		return fmt.Sprintf("%.4g", value)
	}
	return strings.ReplaceAll(humanize.SIWithDigits(value, 2, ""), " ", "")
}
