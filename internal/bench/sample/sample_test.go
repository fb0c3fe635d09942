package sample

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
