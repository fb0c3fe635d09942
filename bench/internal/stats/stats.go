// Package stats turns measurements into estimates with 95% confidence intervals.
package stats

import (
	"fmt"
	"math"
	"slices"

	descriptive "github.com/montanaflynn/stats"
)

// z95 is how many standard deviations hold 95% of a normal distribution.
const z95 = 1.96

// An Estimate is a value and its 95% confidence interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Text formats the estimate as "value ± half the interval", to so many decimals.
func (e Estimate) Text(decimals int) string {
	return fmt.Sprintf("%.*f ± %.*f", decimals, e.Value, decimals, (e.High-e.Low)/2)
}

// Percent formats a proportion and its interval as percentages.
func (e Estimate) Percent() string {
	return fmt.Sprintf("%.2f%% (%.2f–%.2f)", 100*e.Value, 100*e.Low, 100*e.High)
}

// Mean estimates the mean of two values or more. Its interval is the normal one.
func Mean(values []float64) Estimate {
	mean, _ := descriptive.Mean(values) // It fails only if there are no values.
	deviation, _ := descriptive.StandardDeviationSample(values)
	half := z95 * deviation / math.Sqrt(float64(len(values)))
	return Estimate{mean, mean - half, mean + half}
}

// RootMeanSquare estimates the root mean square of the values' distances from a centre.
// The interval is that of the mean square, so it assumes no shape of distribution.
func RootMeanSquare(values []float64, centre float64) Estimate {
	squares := make([]float64, len(values))
	for i, value := range values {
		squares[i] = (value - centre) * (value - centre)
	}
	e := Mean(squares)
	return Estimate{math.Sqrt(e.Value), math.Sqrt(max(e.Low, 0)), math.Sqrt(e.High)}
}

// Deviation estimates the standard deviation, with Bessel's correction.
func Deviation(values []float64) Estimate {
	e := RootMeanSquare(values, Mean(values).Value)
	n := float64(len(values))
	bessel := math.Sqrt(n / (n - 1))
	return Estimate{e.Value * bessel, e.Low * bessel, e.High * bessel}
}

// Share estimates the proportion of values that pass, with Wilson's interval, which
// holds also when none or all do.
func Share[T any](values []T, passes func(T) bool) Estimate {
	var hits float64
	for _, value := range values {
		if passes(value) {
			hits++
		}
	}
	n := float64(len(values))
	centre := (hits + z95*z95/2) / (n + z95*z95)
	half := z95 * math.Sqrt(hits*(n-hits)/n+z95*z95/4) / (n + z95*z95)
	return Estimate{hits / n, max(centre-half, 0), min(centre+half, 1)}
}

// Of applies a measure to each item.
func Of[T any](items []T, measure func(T) float64) []float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = measure(item)
	}
	return values
}

// Middle returns the median of one value or more, without the cost of its interval.
func Middle(values []float64) float64 {
	median, _ := descriptive.Median(values) // It fails only if there are no values.
	return median
}

// Median estimates the median. Its interval is the sign test's, which is two of the values,
// chosen by their ranks, and assumes no shape of distribution. With under six values no
// interval reaches 95%, and it is their whole range.
func Median(values []float64) Estimate {
	sorted := slices.Sorted(slices.Values(values))
	n := len(sorted)
	rank := max(1, int((float64(n+1)-z95*math.Sqrt(float64(n)))/2))
	return Estimate{Middle(sorted), sorted[rank-1], sorted[n-rank]}
}

// Percentile returns a percentile by the nearest rank, so it is always one of the values.
func Percentile(values []float64, percent float64) float64 {
	value, _ := descriptive.PercentileNearestRank(values, percent) // It fails only if there are no values.
	return value
}

// Spread returns the median absolute deviation.
func Spread(values []float64) float64 {
	spread, _ := descriptive.MedianAbsoluteDeviation(values) // It fails only if there are no values.
	return spread
}
