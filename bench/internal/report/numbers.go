package report

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// dash stands in a table where there is no figure.
const dash = "–"

// whole rounds to an integer, with commas between the thousands.
func whole(n float64) string { return humanize.Comma(int64(math.Round(n))) }

// rough keeps three digits, or all those before the point.
func rough(n float64) string {
	switch {
	case n >= 99.95:
		return whole(n)
	case n >= 9.995:
		return strconv.FormatFloat(n, 'f', 1, 64)
	}
	return hundredths(n)
}

// roughRange returns "least to most", or one number if those look the same.
func roughRange(values []float64) string {
	least := rough(slices.Min(values))
	most := rough(slices.Max(values))
	if least == most {
		return least
	}
	return least + " to " + most
}

func hundredths(n float64) string { return strconv.FormatFloat(n, 'f', 2, 64) }

// decimal keeps at most so many places, without zeros at the end.
func decimal(n float64, places int) string {
	text := strconv.FormatFloat(n, 'f', places, 64)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}

func duration(ms float64) string {
	if ms >= 999.5 {
		return rough(ms/1000) + " s"
	}
	return rough(ms) + " ms"
}

func microseconds(ms float64) string { return rough(1000*ms) + " µs" }

func byteSize(bytes float64) string { return humanize.SIWithDigits(math.Round(bytes), 1, "B") }
