// Package gauge estimates how many ids two sets differ by, to within about a
// fifth, from eight bytes for each doubling of their size.
//
// Level i is a 64-cell parity table of one id in 2^(i+1). Common ids cancel in
// the XOR of two gauges, and the levels that are neither blank nor saturated
// tell how many are left.
package gauge

import (
	"math"
	"math/bits"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
)

// MaxLevels is enough for any set.
const MaxLevels = 32

// A Gauge has no seed, so a set computes it once for all its peers. Chosen ids
// can therefore mislead it.
type Gauge [MaxLevels]uint64

// Of returns the gauge of a list of distinct ids.
func Of(list []ids.ID) (sum Gauge) {
	parts := parallel.Spans(len(list), func(g *Gauge, lo, hi int) { g.add(list[lo:hi]) })
	for _, part := range parts {
		for level := range sum {
			sum[level] ^= part[level]
		}
	}
	return sum
}

// add gathers the ids by the byte that settles nearly every one's level. Half of them have the
// first level, and would each wait for the one before if they went straight there.
func (g *Gauge) add(list []ids.ID) {
	var byByte [256]uint64
	for i := range list {
		word := list[i].Lo()
		cell := uint64(1) << (word >> 58)
		if byte(word) == 0 {
			g[bits.TrailingZeros64(word|1<<(MaxLevels-1))] ^= cell
		}
		byByte[byte(word)] ^= cell
	}
	for low := 1; low < len(byByte); low++ {
		g[bits.TrailingZeros(uint(low))] ^= byByte[low]
	}
}

// Levels returns how many levels a set of n ids should send: the last is not
// yet saturated by a disjoint set of the same size.
func Levels(n int) int { return max(0, bits.Len(uint(n))-4) }

// Estimate returns the mean and standard deviation of the difference between
// g's set and the one whose first levels are given. The difference is known to
// lie in [least, most], with 1 ≤ least; the prior is flat in its logarithm.
func (g *Gauge) Estimate(theirs []uint64, least, most float64) (mean, deviation float64) {
	const points = 128
	var sizes, fits [points]float64
	best := math.Inf(-1)
	for p := range sizes {
		sizes[p] = least * math.Pow(most/least, float64(p)/(points-1))
		for level, word := range theirs {
			odd := float64(bits.OnesCount64(word ^ g[level]))
			chance := -math.Expm1(-math.Ldexp(sizes[p], -level-6)) / 2 // that a cell is odd
			fits[p] += odd*math.Log(chance) + (64-odd)*math.Log1p(-chance)
		}
		best = max(best, fits[p])
	}
	var total, square float64
	for p, size := range sizes {
		weight := math.Exp(fits[p] - best)
		total += weight
		mean += weight * size
		square += weight * size * size
	}
	mean /= total
	return mean, math.Sqrt(max(0, square/total-mean*mean))
}
