package report

import (
	"slices"

	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/stats"
)

const (
	// trialsMin is the fewest trials that show how much a time varies.
	trialsMin = 3
	// noiseMax is the most that noise may explain, as a factor. Without a limit, a
	// change that slowed every method would pass for a busy machine.
	noiseMax = 4
	// schedulingMs is a change that the scheduler alone can cause, however short the session.
	schedulingMs = 1
)

// noiseByLink returns, for each link, the factor by which a latency may differ between two
// runs of the same code. A few trials can agree by luck, so the cells of a link pool their
// scatter. Links do not, since a busy machine hardly delays a session that waits for a slow one.
func noiseByLink(pairs []pair, m metric, busyLinks []string) map[string]float64 {
	scatters := map[string][]float64{}
	for _, p := range pairs {
		link := p.after.Link
		scatters[link] = append(scatters[link], scatterOf(m.values(&p.before)), scatterOf(m.values(&p.after)))
	}
	noise := map[string]float64{}
	for link, factors := range scatters {
		noise[link] = stats.Percentile(factors, 90)
		// A machine that is known to have been busy has also slowed the trials that agree.
		if slices.Contains(busyLinks, link) {
			noise[link] = min(noise[link]*noise[link], noiseMax)
		}
	}
	return noise
}

// missedLinks names the links that the shaper missed in its calibration, which is the sign of a busy machine.
func missedLinks(r *runfile.Run) []string {
	var missed []string
	for _, link := range r.Links {
		if link.Miscalibrated() {
			missed = append(missed, link.Name)
		}
	}
	return missed
}

// scatterOf returns the factor between the ends of the median's interval. Unlike the
// whole range, that does not widen as trials are added.
func scatterOf(times []float64) float64 {
	median := stats.Median(times)
	if slices.Min(times) == 0 {
		return noiseMax
	}
	return min(median.High/median.Low, noiseMax)
}

// isSlower reports whether the second times are longer than the first by more than a
// factor, and by more than their own scatter or the scheduler could explain.
func isSlower(first, second []float64, factor float64) bool {
	from := stats.Median(first)
	to := stats.Median(second)
	return to.Value > factor*from.Value && to.Value > from.Value+schedulingMs && to.Low > from.High
}
