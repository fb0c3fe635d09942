package stats

import (
	"math"
	"slices"
	"sort"
)

// ChanceAbove returns how often chance alone would rank the second values so far above
// the first: Mann and Whitney's one-sided test, with ties as halves.
func ChanceAbove(first, second []float64) float64 {
	sorted := slices.Sorted(slices.Values(second))
	halves := 0
	for _, a := range first {
		below := sort.SearchFloat64s(sorted, a)
		notAbove := sort.Search(len(sorted), func(i int) bool { return sorted[i] > a })
		halves += below + notAbove
	}
	return chanceOf((halves+1)/2, len(first), len(second))
}

// LeastChance returns the least that ChanceAbove can give for so many values.
func LeastChance(n, m int) float64 { return chanceOf(0, n, m) }

// chanceOf returns the chance that n and m values, in a random order, have at most
// so many pairs out of order.
func chanceOf(pairs, n, m int) float64 {
	if n > m {
		n, m = m, n
	}
	if n > 20 {
		// With so many values, the normal approximation is close enough.
		mean := float64(n) * float64(m) / 2
		return math.Erfc((mean-float64(pairs)-0.5)/math.Sqrt(mean*float64(n+m+1)/3)) / 2
	}
	// The orders with u such pairs are the coefficient of q^u in Gauss's binomial.
	orders := make([]float64, pairs+1)
	all := 1.0
	orders[0] = 1
	for i := 1; i <= n; i++ {
		for u := pairs; u >= m+i; u-- {
			orders[u] -= orders[u-m-i]
		}
		for u := i; u <= pairs; u++ {
			orders[u] += orders[u-i]
		}
		all = all * float64(m+i) / float64(i)
	}
	var sum float64
	for _, count := range orders {
		sum += count
	}
	return sum / all
}

// ChanceApart returns the one-sided chance for whichever values rank higher.
func ChanceApart(first, second []float64) float64 {
	return min(ChanceAbove(first, second), ChanceAbove(second, first))
}
