package plan

import (
	"math"

	"github.com/setmeet/setmeet/intersect/internal/codes/bch"
	"github.com/setmeet/setmeet/intersect/internal/codes/coded"
)

// A tail describes the differences in a group: tail[t] is the chance that there
// are more than t, so that t syndromes fail.
type tail [bch.DepthMax + 1]float64

// newTail returns the tail of a Poisson count.
func newTail(mean float64) (t tail) {
	chance := math.Exp(-mean)
	left := 1.0
	for k := range t {
		left -= chance
		if left < 1e-12 {
			break
		}
		t[k] = left
		chance *= mean / float64(k+1)
	}
	return t
}

// excess returns how many more syndromes a group that fails with t needs on average.
func (t *tail) excess(depth int) float64 {
	var sum float64
	for _, chance := range t[depth:] {
		sum += chance
		if chance <= sum/100 {
			break
		}
	}
	return max(1, sum/max(t[depth], 1e-12))
}

// Deepen decides what to do about a coded table's open groups. It returns how many more syndromes
// to ask for, at most `sums` in all, or else zero. It also returns how many cells are thought to differ.
func Deepen(b *Belief, p *Prices, s *coded.Syndromes, sums int) (more int, difference float64) {
	open := float64(s.Open())
	fails, load := openTail(b, s)
	difference = float64(s.Found()) + open*load
	deepest := bch.MaxDepth(s.Width())

	// To give up is to start again, and so is a group that is too full for any depth.
	again := p.onePass(b.common, difference, true) - p.message
	if difference > b.common/3 {
		again = min(again, 4*b.common+2*difference)
	}
	cost := again
	asking := 2*p.message + 32 + 2*open - math.Expm1(-open*fails[deepest])*again
	keys := max(b.count[0], b.count[1]) * open / float64(s.Groups())
	perDepth := float64(s.Width()) + 2*p.work*syndromeNs(keys, open, s.Width(), 1)/open
	// Groups that stay open for this long are not Poisson's, so from then on the steps double.
	const triesExpected = 5
	least := max(1, min(1<<min(max(s.Tries()-triesExpected, 0), 16), deepest-s.Depth()))
	for t := least; s.Depth()+t <= deepest && t*s.Open() <= sums; t++ {
		capacity := coded.Capacity(s.Depth()+t, s.Groups())
		failed := open * fails[capacity]
		sent := open*float64(t) + failed*(1.3*fails.excess(capacity)+0.2)
		if c := asking + p.exchanges(failed) + perDepth*sent; c < cost {
			more, cost = t, c
		}
	}
	return more, difference
}

// openTail returns the tail of an open group and its mean, given how all the
// groups have fared. The prior has heavy tails, so that a table that fails
// everywhere soon overrules the estimate that it was sized by.
func openTail(b *Belief, s *coded.Syndromes) (fails tail, load float64) {
	d, spread := b.difference()
	d *= b.showRate(float64(s.Cells()))
	depth := coded.Capacity(s.Depth(), s.Groups())
	open := float64(s.Open())
	closed := float64(s.Groups() - s.Open())
	guess := min(max(d/float64(s.Groups()), 0.1), 2*float64(depth+1))
	var total float64
	best := math.Inf(-1)
	for step := -32.0; step <= 64; step++ {
		off := step * math.Abs(step) / 512 // finest near the guess
		mean := guess * math.Exp(off)
		t := newTail(mean)
		if t[depth] == 0 {
			continue
		}
		z := off / max(spread, 0.1)
		fit := float64(s.Found())*math.Log(mean) - closed*mean + open*math.Log(t[depth]) -
			2.5*math.Log1p(z*z/4) + math.Log(math.Abs(step)+0.5)
		// Weights are relative to the best fit so far, or they would underflow.
		keep := math.Exp(min(best-fit, 0))
		weight := math.Exp(min(fit-best, 0))
		best = max(best, fit)
		total = total*keep + weight
		load = load*keep + weight*max(mean, float64(depth)+t.excess(depth))
		for k := depth; k < len(t); k++ {
			fails[k] = fails[k]*keep + weight*t[k]/t[depth]
		}
	}
	for k := range fails {
		fails[k] /= total
	}
	return fails, load / total
}
