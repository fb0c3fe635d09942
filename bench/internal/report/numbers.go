package report

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/setmeet/setmeet/bench/internal/runfile"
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

// clip shortens a name that would crowd out the rest of a table or a chart.
func clip(name string) string {
	const runesMax = 80
	if utf8.RuneCountInString(name) <= runesMax {
		return name
	}
	return string([]rune(name)[:runesMax-1]) + "…"
}

// someOf lists a few phrases, and counts the rest.
func someOf(phrases []string) string {
	const phrasesMax = 5
	if len(phrases) > phrasesMax {
		phrases = append(slices.Clone(phrases[:phrasesMax-1]), strconv.Itoa(len(phrases)-phrasesMax+1)+" more")
	}
	return english.WordSeries(phrases, "and")
}

// describeSets says what a workload is, in words.
func describeSets(w runfile.Workload) string {
	sizes := whole(float64(w.Mine)) + " and " + whole(float64(w.Theirs)) + " keys"
	if w.Mine == w.Theirs {
		sizes = whole(float64(w.Mine)) + " keys each"
	}
	return sizes + ", " + whole(float64(w.Common)) + " shared"
}
