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

// factor keeps two digits of a ratio, or all those before the point.
func factor(n float64) string {
	switch {
	case n >= 9.95:
		return whole(n)
	case n >= 1.095:
		return strconv.FormatFloat(n, 'f', 1, 64)
	}
	return hundredths(n)
}

// rate writes a bandwidth such as 50Mbit, with a gap before the unit.
func rate(bitsPerSecond float64, gap string) string {
	number, prefix := humanize.ComputeSI(bitsPerSecond)
	return decimal(number, 3) + gap + prefix + "bit"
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

func byteSize(bytes float64) string {
	if bytes < 999.5 {
		return whole(bytes) + " B"
	}
	number, prefix := humanize.ComputeSI(math.Round(bytes))
	return rough(number) + " " + prefix + "B"
}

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
	var shown []string
	for i, phrase := range phrases {
		if i == phrasesMax-1 && len(phrases) > phrasesMax {
			shown = append(shown, strconv.Itoa(len(phrases)-i)+" more")
			break
		}
		shown = append(shown, clip(phrase))
	}
	return english.WordSeries(shown, "and")
}

// describeSets says what a workload is, in words.
func describeSets(w runfile.Workload) string {
	sizes := whole(float64(w.Mine)) + " and " + whole(float64(w.Theirs)) + " keys"
	if w.Mine == w.Theirs {
		sizes = whole(float64(w.Mine)) + " keys each"
	}
	return sizes + ", " + whole(float64(w.Common)) + " shared"
}
