package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Spark is a line the size of a word, without axes.
type Spark struct {
	// Width is the last place that a point could have. The first is 1.
	Width float64
	// Points has two or more, from left to right, and all are above zero.
	Points []Point
}

// The page's template has the same size.
const sparkWidth, sparkHeight = 96, 24

// path returns the line as the data of an SVG path.
func (s *Spark) path() string {
	points := Thin(s.Points)
	least := slices.MinFunc(points, byHeight).Y
	most := slices.MaxFunc(points, byHeight).Y
	// The scale spans at least a quarter of the figure, so that a small change looks small.
	span := max(most-least, most/4)
	var path strings.Builder
	for i, p := range points {
		x := sparkWidth * (p.X - 1) / max(s.Width-1, 1)
		y := sparkHeight * (0.5 - (p.Y-(least+most)/2)/span)
		isLevel := i > 0 && i < len(points)-1 && points[i-1].Y == p.Y && points[i+1].Y == p.Y
		if !isLevel {
			fmt.Fprintf(&path, " %.0f %.0f", x, y)
		}
	}
	return "M" + path.String()[1:]
}

func byHeight(a, b Point) int { return cmp.Compare(a.Y, b.Y) }

// Thin returns about 60 of a line's points, if it has more. It keeps both ends, and the
// lowest and highest point of each stretch, so that no spike is lost.
func Thin(points []Point) []Point {
	const stretches = 30
	if len(points) <= 2*stretches {
		return points
	}
	kept := []Point{points[0], points[len(points)-1]}
	for stretch := range slices.Chunk(points, (len(points)+stretches-1)/stretches) {
		kept = append(kept, slices.MinFunc(stretch, byHeight), slices.MaxFunc(stretch, byHeight))
	}
	slices.SortFunc(kept, func(a, b Point) int { return cmp.Compare(a.X, b.X) })
	return slices.Compact(kept)
}
