package kurtzmanber

import (
	"math"
	"slices"

	"github.com/setmeet/setmeet/bench/internal/stats"
)

// Results are all the experiments' figures. Intervals are at 95%.
type Results struct {
	Seed   uint64 `json:"seed"`
	Trials int    `json:"trials"`

	Table1 []table1Row    `json:"table1"`
	Model  []trajectory   `json:"model"`
	Rounds []distribution `json:"rounds"`

	Stable    []wrongness    `json:"stable"`
	Disjoint  []wrongness    `json:"disjoint"`
	Estimator []estimatorRow `json:"estimator"`
	Sizes     []tradeOff     `json:"table_sizes"`
	Growth    []tradeOff     `json:"growth"`
}

// Batches is how often Run calls advance.
const Batches = 13 + 3 + 2 + 8 + 8 + 1 + 12 + 10

// Run runs every experiment, most of them with so many trials for each figure.
func Run(seed uint64, trials int, advance func()) (*Results, error) {
	l, r := &lab{seed: seed, trials: trials, advance: advance}, &Results{Seed: seed, Trials: trials}
	var disjoint []distribution
	for _, published := range table1 {
		row, rounds := l.table1Row(published)
		if r.Table1 = append(r.Table1, row); slices.Contains([]int{256, 4096, 65536}, row.N) {
			disjoint = append(disjoint, rounds)
		}
	}
	for _, s := range []Sizes{{16384, 16384, 0}, {16384, 16384, 8192}, {4096, 28672, 1024}} {
		r.Model = append(r.Model, l.trajectory(s))
	}
	r.Rounds = append([]distribution{l.withOverlap(Sizes{2048, 1024, 1024}), l.withOverlap(Sizes{2048, 2048, 1024})}, disjoint...)
	r.Stable, r.Disjoint, r.Estimator = l.stable(), l.disjoint(), l.estimator()
	r.Sizes, r.Growth = l.tableSizes(), l.growth()
	return r, l.err
}

type published struct {
	n        int
	mean, sd float64
}

// table1 is the paper's, of 200 trials a row.
var table1 = []published{
	{16, 2.845, 0.568}, {32, 3.120, 0.476}, {64, 3.205, 0.452}, {128, 3.270, 0.445}, {256, 3.420, 0.495},
	{512, 3.760, 0.428}, {1024, 3.940, 0.238}, {2048, 3.990, 0.173}, {4096, 4.015, 0.122}, {8192, 4.040, 0.196},
	{16384, 4.065, 0.247}, {32768, 4.100, 0.301}, {65536, 4.165, 0.372},
}

const table1Trials = 200

type table1Row struct {
	N         int        `json:"n"`
	Mean      float64    `json:"mean"`
	MeanCI    [2]float64 `json:"mean_ci"`
	SD        float64    `json:"sd"`
	SDCI      [2]float64 `json:"sd_ci"`
	PaperMean float64    `json:"paper_mean"`
	PaperSD   float64    `json:"paper_sd"`
}

// A distribution is the chance that so many rounds or fewer leave no stranger.
type distribution struct {
	Sizes
	Claim string `json:"claim"`
	Rows  []step `json:"rows"`
}

type step struct {
	Rounds    int            `json:"rounds"`
	Measured  stats.Estimate `json:"measured"`
	Predicted float64        `json:"predicted"`
}

func distributionOf(s Sizes, claim string, rounds []float64, predict func(z int) float64) distribution {
	d := distribution{Sizes: s, Claim: claim}
	for z := int(slices.Min(rounds)) - 1; z <= int(slices.Max(rounds)); z++ {
		d.Rows = append(d.Rows, step{z, stats.Share(rounds, func(r float64) bool { return r <= float64(z) }), predict(z)})
	}
	return d
}

// gap is the largest difference between the two distributions.
func (d distribution) gap() (gap float64) {
	for _, row := range d.Rows {
		gap = max(gap, math.Abs(row.Measured.Value-row.Predicted))
	}
	return gap
}

func (l *lab) roundsToSettle(s Sizes) []float64 {
	return stats.Of(l.run(s, toTheEnd, l.trials), func(t trial) float64 { return t.settled(s) })
}

// table1Row is section 3's experiment, which also tests Theorem 4.8.
func (l *lab) table1Row(p published) (table1Row, distribution) {
	s := Sizes{p.n, p.n, 0}
	rounds := l.roundsToSettle(s)
	mean, sd := stats.Mean(rounds), stats.Deviation(rounds)
	sigma, chances := s.state().Disjoint(s.cells())
	return table1Row{p.n, mean.Value, [2]float64{mean.Low, mean.High}, sd.Value, [2]float64{sd.Low, sd.High}, p.mean, p.sd},
		distributionOf(s, "Theorem 4.8", rounds, func(z int) (chance float64) {
			for _, c := range chances[:min(max(z-sigma+1, 0), 3)] {
				chance += c
			}
			return min(chance, 1) // they add up to 1 only in the limit
		})
}

const gamma = 0.4

func (l *lab) withOverlap(s Sizes) distribution {
	if s.Theirs == s.Common {
		return distributionOf(s, "Proposition 4.3", l.roundsToSettle(s), func(z int) float64 { return s.state().OneSided(s.cells(), z) })
	}
	return distributionOf(s, "Theorem 4.6", l.roundsToSettle(s), func(z int) float64 { return s.state().TwoSided(s.cells(), gamma, z) })
}

// A trajectory is each side's strangers, round by round, beside the model (4.1).
type trajectory struct {
	Sizes
	Rows []strangers `json:"rows"`
}

type strangers struct {
	Round       int            `json:"round"`
	Mine        stats.Estimate `json:"mine"`
	Theirs      stats.Estimate `json:"theirs"`
	ModelMine   float64        `json:"model_mine"`
	ModelTheirs float64        `json:"model_theirs"`
}

func (l *lab) trajectory(s Sizes) trajectory {
	trials, result := l.run(s, toTheEnd, l.trials/5), trajectory{Sizes: s}
	for round := 0; ; round++ {
		model := s.state().After(round)
		if (model.R+model.G)*s.cells() < 0.2 {
			return result
		}
		mine := stats.Of(trials, func(t trial) float64 { return t.history[min(round, t.history.Rounds())].X - float64(s.Common) })
		theirs := stats.Of(trials, func(t trial) float64 { return t.history[min(round, t.history.Rounds())].Y - float64(s.Common) })
		result.Rows = append(result.Rows, strangers{round, stats.Mean(mine), stats.Mean(theirs), model.R * s.cells(), model.G * s.cells()})
	}
}

// drift is the model's largest relative error while it has 100 strangers or more.
func (t trajectory) drift() (worst float64) {
	for _, row := range t.Rows {
		if model := row.ModelMine + row.ModelTheirs; model >= 100 {
			worst = max(worst, math.Abs((row.Mine.Value+row.Theirs.Value)/model-1))
		}
	}
	return worst
}
