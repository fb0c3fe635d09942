// Package lavault checks Lavault's analysis (1990) of the Naimi–Trehel lock.
// Every figure comes from running package mutex, except those of the second
// variant, which is a model kept here.
package lavault

import (
	"math/rand/v2"

	"github.com/setmeet/setmeet/bench/internal/stats"
	"github.com/setmeet/setmeet/internal/parallel"
)

// Results are all the experiments. The same seed gives the same results.
type Results struct {
	Seed     uint64        `json:"seed"`
	Requests int           `json:"requests"`
	Messages []messagesRow `json:"messages"`
	Exact    []exactRow    `json:"exact"`
	Worst    []worstRow    `json:"worst"`
	Variants []variantRow  `json:"variants"`
	Waits    []waitRow     `json:"waits"`
	Curves   []waitRow     `json:"wait_curves"`
	Networks []networkRow  `json:"networks"`
}

var (
	sizes      = []int{4, 16, 64, 256, 1024}
	exactSizes = []int{2, 3, 4, 5, 6, 7, 8}
	waitCases  = []load{{16, 0.1, 0.0001}, {16, 0, 0.05}, {16, 0.1, 0.5}, {64, 1, 0.01}, {64, 0.1, 0.9}}
	curveCases = cross([]int{16}, []float64{0, 0.1, 1}, []float64{0.001, 0.003, 0.01, 0.02, 0.03, 0.05, 0.1, 0.3, 0.9})
	// offered is the load of all nodes together, from idle to saturated.
	offered      = []float64{0.01, 0.3, 0.6, 0.9, 1.2, 2, 10}
	networkSizes = []int{64, 256, 1024}
)

// cross returns every combination of the three.
func cross(nodes []int, delays, rates []float64) (loads []load) {
	for _, n := range nodes {
		for _, delay := range delays {
			for _, rate := range rates {
				loads = append(loads, load{n, delay, rate})
			}
		}
	}
	return loads
}

// Batches is how often Run calls advance.
const Batches = 7

// A lab gives each row a random stream of its own, so rows may run in any order.
type lab struct {
	seed, streams uint64
	advance       func()
}

// rows measures each case on any core, and returns the results in order.
func rows[In, Out any](l *lab, cases []In, measure func(*rand.Rand, In) Out) []Out {
	out := make([]Out, len(cases))
	parallel.Each(len(cases), func(_ *struct{}, i int) {
		out[i] = measure(rand.New(rand.NewPCG(l.seed, l.streams+uint64(i))), cases[i])
	})
	l.streams += uint64(len(cases))
	if l.advance != nil {
		l.advance()
	}
	return out
}

// Run measures so many requests a row, at least 1,000. advance may be nil.
func Run(seed uint64, requests int, advance func()) *Results {
	requests = max(requests, 1000)
	l := &lab{seed: seed, advance: advance}
	r := &Results{Seed: seed, Requests: requests}
	var variantCases []load
	for _, n := range sizes[1:] {
		for _, total := range offered {
			variantCases = append(variantCases, load{n, 0.1, total / float64(n)})
		}
	}
	var networkCases []networkCase
	for _, f := range families {
		for _, n := range networkSizes {
			networkCases = append(networkCases, networkCase{f, n})
		}
	}
	wait := func(random *rand.Rand, c load) waitRow { return measureWait(random, c, requests) }
	r.Messages = rows(l, sizes, func(random *rand.Rand, n int) messagesRow { return measureMessages(random, n, requests) })
	r.Exact = rows(l, exactSizes, func(_ *rand.Rand, n int) exactRow { return solveExactly(n) })
	r.Worst = rows(l, sizes[1:], func(random *rand.Rand, n int) worstRow { return measureWorst(random, n, requests/100) })
	r.Variants = rows(l, variantCases, func(random *rand.Rand, c load) variantRow { return compareVariants(random, c, requests/2) })
	r.Waits = rows(l, waitCases, wait)
	r.Curves = rows(l, curveCases, wait)
	r.Networks = rows(l, networkCases, func(random *rand.Rand, c networkCase) networkRow { return measureNetwork(random, c, requests) })
	return r
}

// warmUp is the requests for each node after which the first tree is forgotten.
const warmUp = 20

// batchMean allows for each value depending on the one before it: its interval
// comes from the means of long runs.
func batchMean(values []float64) stats.Estimate {
	means := make([]float64, 50)
	for i := range means {
		means[i] = stats.Mean(values[i*len(values)/len(means) : (i+1)*len(values)/len(means)]).Value
	}
	return stats.Mean(means)
}
