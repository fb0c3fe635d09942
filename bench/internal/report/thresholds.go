package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Thresholds give, by a metric's name, the percentage by which it may grow. A metric
// without a threshold, or with an infinite one, is never a regression.
type Thresholds map[string]float64

// anyTime names the threshold for each latency that has none of its own. Unlike a
// metric's own threshold, it applies only where the runs allow it.
const anyTime = "time"

// csvNames lets a threshold also name a metric as the CSV does.
var csvNames = strings.NewReplacer("bits", "bytes", "_ms", "", "memory_bytes", "memory")

// ParseThresholds adds METRIC=PERCENT or METRIC=off settings to the defaults.
func ParseThresholds(settings ...string) (Thresholds, error) {
	t := Thresholds{bytesUsed.name: 1, messages.name: 0}
	names := []string{anyTime}
	for _, m := range comparedMetrics {
		names = append(names, m.name)
	}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		name = csvNames.Replace(name)
		if value == "off" {
			value = "Inf"
		}
		percent, err := strconv.ParseFloat(strings.TrimSuffix(value, "%"), 64)
		if err != nil || percent < 0 || math.IsNaN(percent) || !slices.Contains(names, name) {
			return nil, fmt.Errorf("the threshold %.50q is not METRIC=PERCENT or METRIC=off, with one of %s", setting, strings.Join(names, ", "))
		}
		t[name] = percent
	}
	if _, given := t[anyTime]; !given {
		// Whoever allows the latency much must not be caught by the time from the dial, which includes it.
		t[anyTime] = max(50, t[latency.name])
	}
	return t, nil
}

// A guard says how a metric is judged.
type guard struct {
	percent float64
	// demanded says that the threshold is the metric's own, so it is an error if the runs cannot show it.
	demanded bool
}

// guardOf returns a metric's guard, and whether it has a threshold at all.
func (t Thresholds) guardOf(m metric) (g guard, named bool) {
	g.percent, g.demanded = t[m.name]
	if g.demanded || !m.isLatency() {
		return g, g.demanded
	}
	g.percent, named = t[anyTime]
	return g, named
}

func (g guard) isOff() bool { return math.IsInf(g.percent, 1) }
