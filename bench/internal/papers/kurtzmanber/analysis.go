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

	// These check what the paper claims.
	Table1 []table1Row    `json:"table1"`
	Model  []trajectory   `json:"model"`
	Rounds []distribution `json:"rounds"`

	// These measure what the paper leaves open.
	Stable    []errorRate    `json:"stable"`
	Disjoint  []errorRate    `json:"disjoint"`
	Estimator []estimatorRow `json:"estimator"`
	Sizes     []tradeOff     `json:"table_sizes"`
	Growth    []tradeOff     `json:"growth"`
}

// Batches is how often Run calls advance.
const Batches = 13 + 3 + 2 + 8 + 8 + 1 + 12 + 10

// Run runs every experiment, most of them with so many trials for each figure. It
// calls advance, unless that is nil, after each batch of sessions.
func Run(seed uint64, trials int, advance func()) (*Results, error) {
	l := &lab{seed: seed, trials: trials, advance: advance}
	r := &Results{Seed: seed, Trials: trials}
	var disjoint []distribution
	for _, paperRow := range table1 {
		row, rounds := l.table1Row(paperRow)
		r.Table1 = append(r.Table1, row)
		if row.N == 256 || row.N == 4096 || row.N == 65536 {
			disjoint = append(disjoint, rounds)
		}
	}
	for _, s := range []Sizes{{16384, 16384, 0}, {16384, 16384, 8192}, {4096, 28672, 1024}} {
		r.Model = append(r.Model, l.trajectory(s))
	}
	r.Rounds = append([]distribution{l.withOverlap(Sizes{2048, 1024, 1024}), l.withOverlap(Sizes{2048, 2048, 1024})}, disjoint...)
	r.Stable = l.stable()
	r.Disjoint = l.disjoint()
	r.Estimator = l.estimator()
	r.Sizes = l.tableSizes()
	r.Growth = l.growth()
	return r, l.err
}

// A paperRow is a row of the paper's Table 1: the rounds that two disjoint sets of n keys took.
type paperRow struct {
	n        int
	mean, sd float64
}

// table1 is the paper's Table 1, which has table1Trials trials a row.
var table1 = []paperRow{
	{16, 2.845, 0.568}, {32, 3.120, 0.476}, {64, 3.205, 0.452}, {128, 3.270, 0.445}, {256, 3.420, 0.495},
	{512, 3.760, 0.428}, {1024, 3.940, 0.238}, {2048, 3.990, 0.173}, {4096, 4.015, 0.122}, {8192, 4.040, 0.196},
	{16384, 4.065, 0.247}, {32768, 4.100, 0.301}, {65536, 4.165, 0.372},
}

const table1Trials = 200

// A table1Row puts the measured rounds, with their confidence intervals, beside the paper's.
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

// A step is one point of a distribution.
type step struct {
	Rounds    int            `json:"rounds"`
	Measured  stats.Estimate `json:"measured"`
	Predicted float64        `json:"predicted"`
}

func distributionOf(s Sizes, claim string, rounds []float64, predict func(z int) float64) distribution {
	d := distribution{Sizes: s, Claim: claim}
	for z := int(slices.Min(rounds)) - 1; z <= int(slices.Max(rounds)); z++ {
		measured := stats.Share(rounds, func(r float64) bool { return r <= float64(z) })
		d.Rows = append(d.Rows, step{Rounds: z, Measured: measured, Predicted: predict(z)})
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
func (l *lab) table1Row(p paperRow) (table1Row, distribution) {
	s := Sizes{p.n, p.n, 0}
	rounds := l.roundsToSettle(s)
	mean := stats.Mean(rounds)
	sd := stats.Deviation(rounds)
	sigma, chances := s.state().Disjoint(s.cells())
	row := table1Row{
		N:         p.n,
		Mean:      mean.Value,
		MeanCI:    [2]float64{mean.Low, mean.High},
		SD:        sd.Value,
		SDCI:      [2]float64{sd.Low, sd.High},
		PaperMean: p.mean,
		PaperSD:   p.sd,
	}
	predict := func(z int) (chance float64) {
		for i, c := range chances {
			if sigma+i <= z {
				chance += c
			}
		}
		return min(chance, 1) // The three chances add up to 1 only in the limit.
	}
	return row, distributionOf(s, "Theorem 4.8", rounds, predict)
}

// gamma is the γ of Theorem 4.6, which holds for any value below ½.
const gamma = 0.4

// withOverlap tests the paper's formula for sets that share some keys.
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

// A strangers counts, after one round, each side's candidates that the other side lacks.
type strangers struct {
	Round       int            `json:"round"`
	Mine        stats.Estimate `json:"mine"`
	Theirs      stats.Estimate `json:"theirs"`
	ModelMine   float64        `json:"model_mine"`
	ModelTheirs float64        `json:"model_theirs"`
}

func (l *lab) trajectory(s Sizes) trajectory {
	trials := l.run(s, toTheEnd, l.trials/5)
	result := trajectory{Sizes: s}
	for round := 0; ; round++ {
		model := s.state().After(round)
		if (model.R+model.G)*s.cells() < 0.2 {
			return result
		}
		mine := stats.Of(trials, func(t trial) float64 { return t.history[min(round, t.history.Rounds())].X - float64(s.Common) })
		theirs := stats.Of(trials, func(t trial) float64 { return t.history[min(round, t.history.Rounds())].Y - float64(s.Common) })
		result.Rows = append(result.Rows, strangers{
			Round:       round,
			Mine:        stats.Mean(mine),
			Theirs:      stats.Mean(theirs),
			ModelMine:   model.R * s.cells(),
			ModelTheirs: model.G * s.cells(),
		})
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
