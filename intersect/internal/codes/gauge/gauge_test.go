package gauge

import (
	"math"
	"slices"
	"testing"

	"github.com/setmeet/setmeet/internal/workload"
)

func TestOfFollowsItsDefinition(t *testing.T) {
	for _, n := range []int{0, 1, 100, 30_000} {
		list, _ := workload.IDs(n, 0, 0, 1)
		list = append(list, [16]byte{}) // its zeros run past the last level
		var want Gauge
		for _, id := range list {
			level := 0
			for level < MaxLevels-1 && id.Lo()>>level&1 == 0 {
				level++
			}
			want[level] ^= 1 << (id[15] >> 2)
		}
		if Of(list) != want {
			t.Errorf("the gauge of %d ids is wrong", n)
		}
	}
}

func TestEstimateIsWithinAFifth(t *testing.T) {
	const trials = 60
	for _, c := range []struct{ size, difference int }{{1e3, 100}, {1e3, 2e3}, {1e6, 30}, {1e6, 1e3}, {1e9, 5e3}} {
		var misses []float64
		covered := 0
		for seed := range uint64(trials) {
			// Common ids cancel, so they need not be made.
			a, b := workload.IDs(c.difference/2, c.difference/2, 0, seed)
			mine, theirs := Of(a), Of(b)
			mean, deviation := mine.Estimate(theirs[:Levels(c.size)], 1, 2*float64(c.size))
			miss := math.Abs(mean - float64(c.difference))
			if misses = append(misses, miss/float64(c.difference)); miss <= 3*deviation && deviation < mean/2 {
				covered++
			}
		}
		if slices.Sort(misses); misses[trials*2/3] > 0.22 || covered < trials*9/10 {
			t.Errorf("%+v: a third miss by %.2f or more, and %d of %d are within three deviations", c, misses[trials*2/3], covered, trials)
		}
	}
}

func TestEstimateKeepsToItsRangeOnAnyWords(t *testing.T) {
	for _, word := range []uint64{0, 1, 0x5555555555555555, math.MaxUint64} {
		for _, levels := range []int{0, 1, 13, MaxLevels} {
			for _, r := range [][2]float64{{1, 2}, {7, 7}, {1, 4e9}, {2e9 - 1, 2e9 + 1}} {
				mean, deviation := new(Gauge).Estimate(slices.Repeat([]uint64{word}, levels), r[0], r[1])
				if ok := math.Round(mean) >= r[0] && math.Round(mean) <= r[1] && deviation >= 0 && deviation <= r[1]; !ok {
					t.Fatalf("%d levels of %x, in %v: %v ± %v", levels, word, r, mean, deviation)
				}
			}
		}
	}
}
