package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestIntervalsCoverTheTruth(t *testing.T) {
	for name, c := range map[string]struct {
		estimate func([]float64) Estimate
		truth    float64
	}{
		"mean":      {Mean, 0.5},
		"median":    {Median, 0.5},
		"deviation": {Deviation, 1 / math.Sqrt(12)},
		"share":     {func(values []float64) Estimate { return Share(values, func(v float64) bool { return v < 0.1 }) }, 0.1},
	} {
		random, covered := rand.New(rand.NewPCG(1, 2)), 0
		for range 1000 {
			if e := c.estimate(Of(make([]int, 200), func(int) float64 { return random.Float64() })); e.Low <= c.truth && c.truth <= e.High {
				covered++
			}
		}
		if covered < 925 || covered > 975 {
			t.Errorf("%s: %d of 1,000 intervals hold the truth", name, covered)
		}
	}
}

func TestChanceAbove(t *testing.T) {
	low := []float64{1, 2, 3}
	for want, second := range map[float64][]float64{0.05: {4, 5, 6}, 0.1: {2.5, 5, 6}, 0.25: {9}, 0.65: low, 1: {0, 0, 0}} {
		if got := ChanceAbove(low, second); math.Abs(got-want) > 1e-9 {
			t.Errorf("%v: got %v, want %v", second, got, want)
		}
	}
	// The tables' critical values at 5%, counted and approximated.
	for n, pairs := range map[int]int{10: 27, 20: 138, 30: 338} {
		if chanceOf(pairs, n, n) > 0.05 || chanceOf(pairs+1, n, n) <= 0.05 {
			t.Errorf("%d of each: %v", n, chanceOf(pairs, n, n))
		}
	}
}

func TestFewValuesHaveTheirRange(t *testing.T) {
	if got := Median([]float64{5, 1, 9, 4, 6}); got != (Estimate{5, 1, 9}) {
		t.Error(got)
	}
}
