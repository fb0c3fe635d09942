package kurtzmanber

import (
	"fmt"
	"math"
	"slices"

	"github.com/setmeet/setmeet/bench/internal/stats"
	"github.com/setmeet/setmeet/internal/stoprule"
	"github.com/setmeet/setmeet/intersect"
)

// An errorRate is how often a rule without proof gave the client a wrong answer.
type errorRate struct {
	Sizes
	Parameter float64        `json:"parameter"` // It is the rule's q or c.
	Rounds    float64        `json:"rounds"`
	Wrong     stats.Estimate `json:"wrong"`
	Doubt     float64        `json:"doubt"` // It is the mean of the sessions' own estimates.
}

func roundsOf(t trial) float64 { return float64(t.history.Rounds()) }

func (l *lab) errorRate(s Sizes, parameter float64, options intersect.PaperOptions) errorRate {
	trials := l.run(s, options, 4*l.trials)
	return errorRate{
		Sizes:     s,
		Parameter: parameter,
		Rounds:    stats.Mean(stats.Of(trials, roundsOf)).Value,
		Wrong:     stats.Share(trials, func(t trial) bool { return t.common != s.Common }),
		Doubt:     stats.Mean(stats.Of(trials, func(t trial) float64 { return t.doubt })).Value,
	}
}

func (l *lab) stable() (rows []errorRate) {
	for q := 1; q <= 8; q++ {
		// Full tables and one stranger are the worst case: no other drop restarts the count.
		rows = append(rows, l.errorRate(Sizes{256, 255, 255}, float64(q), intersect.PaperOptions{Stop: intersect.Stable, Q: q}))
	}
	return rows
}

func (l *lab) disjoint() (rows []errorRate) {
	for _, n := range []int{16, 256} {
		for _, c := range []float64{1, 1.3, 2, 3} {
			rows = append(rows, l.errorRate(Sizes{n, n, 0}, c, intersect.PaperOptions{Stop: intersect.Disjoint, C: c}))
		}
	}
	return rows
}

// An estimatorRow is the error of section 2's estimate of the overlap, in elements.
type estimatorRow struct {
	Sizes
	Weights string         `json:"weights"`
	Rounds  int            `json:"rounds"`
	Bias    stats.Estimate `json:"bias"`
	Error   stats.Estimate `json:"rms_error"`
}

// weightsInUse names the weighting that the cost rule uses.
const weightsInUse = "1 / dropped"

var weightings = []struct {
	name string
	stoprule.Weights
}{
	{"equal", func(stoprule.History, int) float64 { return 1 }},
	{"i + 1", func(_ stoprule.History, i int) float64 { return float64(i + 1) }},
	{"3^i", func(_ stoprule.History, i int) float64 { return math.Pow(3, float64(i)) }},
	{weightsInUse, stoprule.ByDrops},
	{"last round only", func(h stoprule.History, i int) float64 { return float64((i + 1) / h.Rounds()) }},
}

func (l *lab) estimator() (rows []estimatorRow) {
	s := Sizes{2048, 2048, 512}
	// The disjoint rule stops after ⌈c·log₂log₂ n⌉ rounds, which makes six here.
	trials := l.run(s, intersect.PaperOptions{Stop: intersect.Disjoint, C: 1.7}, 4*l.trials)
	for _, w := range weightings {
		for rounds := 1; rounds <= 6; rounds++ {
			errors := stats.Of(trials, func(t trial) float64 {
				return t.history[:min(rounds+1, len(t.history))].Overlap(w.Weights) - float64(s.Common)
			})
			rows = append(rows, estimatorRow{Sizes: s, Weights: w.name, Rounds: rounds, Bias: stats.Mean(errors), Error: stats.RootMeanSquare(errors, 0)})
		}
	}
	return rows
}

// A tradeOff is what disjoint sets of n keys each cost, in both directions together.
type tradeOff struct {
	N          int            `json:"n"`
	TableSize  float64        `json:"table_size"`
	Shrink     bool           `json:"shrink"`
	Rounds     stats.Estimate `json:"rounds"`
	BitsPerKey stats.Estimate `json:"bits_per_key"`
}

func (l *lab) tradeOff(n int, size float64, shrink bool) tradeOff {
	trials := l.run(Sizes{n, n, 0}, intersect.PaperOptions{Stop: intersect.Stable, Q: 50, TableSize: size, Shrink: shrink}, l.trials/10)
	if l.err == nil && slices.ContainsFunc(trials, func(t trial) bool { return t.common > 0 }) {
		l.err = fmt.Errorf("tables of %v times %d keys left a stranger", size, 2*n)
	}
	bits := stats.Of(trials, func(t trial) float64 { return t.bits / float64(2*n) })
	return tradeOff{N: n, TableSize: size, Shrink: shrink, Rounds: stats.Mean(stats.Of(trials, roundsOf)), BitsPerKey: stats.Mean(bits)}
}

func (l *lab) tableSizes() (rows []tradeOff) {
	for _, shrink := range []bool{false, true} {
		for _, size := range []float64{0.25, 0.5, 0.72, 1, 2, 4} {
			rows = append(rows, l.tradeOff(16384, size, shrink))
		}
	}
	return rows
}

func (l *lab) growth() (rows []tradeOff) {
	for _, shrink := range []bool{false, true} {
		for n := 512; n <= 131072; n *= 4 {
			rows = append(rows, l.tradeOff(n, 1, shrink))
		}
	}
	return rows
}
