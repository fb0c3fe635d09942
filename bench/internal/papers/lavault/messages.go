package lavault

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/setmeet/setmeet/bench/internal/stats"
)

// A messagesRow is Theorem 2.2 for one size.
type messagesRow struct {
	N                 int        `json:"n"`
	Mean              float64    `json:"mean"`
	MeanCI            [2]float64 `json:"mean_ci"`
	PaperMean         float64    `json:"paper_mean"`
	Variance          float64    `json:"variance"`
	VarianceCI        [2]float64 `json:"variance_ci"`
	PaperVariance     float64    `json:"paper_variance"`
	CorrectedVariance float64    `json:"corrected_variance"`
	Distribution      []float64  `json:"distribution"` // It runs from no message to the most that were seen.
	PaperGap          float64    `json:"paper_gap"`
	CorrectedGap      float64    `json:"corrected_gap"`
}

func measureMessages(random *rand.Rand, n, requests int) messagesRow {
	t := steady(random, n)
	costs := make([]float64, requests)
	law := make([]float64, n+1)
	for i := range costs {
		cost := t.visit(random.IntN(n))
		costs[i] = float64(cost)
		law[cost] += 1 / float64(requests)
	}
	mean := batchMean(costs)
	variance := batchMean(stats.Of(costs, func(cost float64) float64 { return (cost - mean.Value) * (cost - mean.Value) }))
	return messagesRow{
		N: n, Mean: mean.Value, MeanCI: [2]float64{mean.Low, mean.High}, PaperMean: harmonic(n-1, 1),
		Variance: variance.Value, VarianceCI: [2]float64{variance.Low, variance.High},
		PaperVariance: printedVariance(n), CorrectedVariance: correctedVariance(n),
		Distribution: law[:int(slices.Max(costs))+1], PaperGap: gap(law, printedLaw(n)), CorrectedGap: gap(law, correctedLaw(n)),
	}
}

// An exactRow has distances between laws, free of sampling error.
type exactRow struct {
	N            int     `json:"n"`
	Shapes       int     `json:"shapes"`
	PaperGap     float64 `json:"paper_gap"`
	CorrectedGap float64 `json:"corrected_gap"`
	ChildrenGap  float64 `json:"children_gap"` // It is from Lemma 2.2 to the law of the root's children.
}

// solveExactly finds the steady state of the Markov chain on the tree's shapes.
func solveExactly(n int) exactRow {
	type move struct{ from, to, cost int }
	var moves []move
	trees := []tree{star(n)}
	known := map[string]int{star(n).shape(-1): 0}
	for from := 0; from < len(trees); from++ {
		for i := range n {
			t := slices.Clone(trees[from])
			cost := t.visit(i)
			shape := t.shape(-1)
			if _, found := known[shape]; !found {
				known[shape] = len(trees)
				trees = append(trees, t)
			}
			moves = append(moves, move{from, known[shape], cost})
		}
	}
	chances := make([]float64, len(trees))
	chances[0] = 1
	for range 100 * n {
		next := make([]float64, len(trees))
		for _, m := range moves {
			next[m.to] += chances[m.from] / float64(n)
		}
		chances = next
	}
	messages := make([]float64, n+1)
	children := make([]float64, n+1)
	for i, m := range moves {
		messages[m.cost] += chances[m.from] / float64(n)
		if m.cost == 0 { // Only the root enters for free.
			children[trees[m.from].children(i%n)] += chances[m.from]
		}
	}
	return exactRow{
		N:            n,
		Shapes:       len(trees),
		PaperGap:     gap(messages, printedLaw(n)),
		CorrectedGap: gap(messages, correctedLaw(n)),
		ChildrenGap:  gap(children, printedLaw(n)),
	}
}

// A worstRow is Proposition 2.1 and the amortised bound, for a power of two.
type worstRow struct {
	N         int     `json:"n"`
	Messages  int     `json:"messages"`       // It is the cost of the last request of the worst sequence.
	Bound     float64 `json:"bound"`          // It is log₂ n.
	Amortised float64 `json:"amortised_hops"` // It is the most hops plus rise in potential, in any sequence tried.
	Sustained float64 `json:"sustained_hops"` // It is the mean when the bottom of a binomial tree always asks.
}

func measureWorst(random *rand.Rand, n, requests int) worstRow {
	row := worstRow{N: n, Bound: math.Log2(float64(n))}
	// play returns the last request's messages, and the mean of the hops.
	play := func(t tree, requests int, choose func(turn, deepest int) int) (messages int, mean float64) {
		before, deepest := t.survey()
		for turn := range requests {
			messages = t.visit(choose(turn, deepest))
			hops := float64(max(messages-1, 0))
			var after float64
			after, deepest = t.survey()
			row.Amortised = max(row.Amortised, hops+after-before)
			before = after
			mean += hops / float64(requests)
		}
		return messages, mean
	}
	var chain []int
	for i := 1; i <= n-2; i++ {
		chain = append(chain, i)
	}
	chain = append(chain, 0, n-1, 1)
	t := star(n)
	// The potential of a chain takes n² steps, so only the last requests are surveyed.
	for _, i := range chain[:n-2] {
		t.visit(i)
	}
	row.Messages, _ = play(t, 3, func(turn, _ int) int { return chain[n-2+turn] })
	play(steady(random, n), requests, func(int, int) int { return random.IntN(n) })
	play(star(n), requests, func(_, deepest int) int { return deepest })
	binomial := grow(n, func(i int) int { return i & (i - 1) })
	_, row.Sustained = play(binomial, requests, func(_, deepest int) int { return deepest })
	return row
}
