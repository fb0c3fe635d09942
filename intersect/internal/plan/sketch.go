package plan

import (
	"math"

	"github.com/setmeet/setmeet/intersect/internal/codes/sketch"
)

// A Shape is a sketch's groups, its bits a syndrome, and its syndromes a group.
type Shape struct{ Groups, Width, Depth int }

// An overfull group decodes to wrong cells one time in t!, which hides its
// strangers and misleads every later estimate. These keep that rare.
const (
	depthMin = 3
	wrongMax = 0.02 // such groups expected in a sketch
)

// A tail describes the differences in a group: tail[t] is the chance that there
// are more than t, so that t syndromes fail.
type tail [sketch.MaxSyndromes + 1]float64

// newTail returns the tail of a Poisson count whose mean is itself uncertain by
// the fraction `spread`: a negative binomial.
func newTail(mean, spread float64) (t tail) {
	doubt := max(spread*spread, 1e-9)
	chance := math.Exp(-math.Log1p(mean*doubt) / doubt)
	left := 1.0
	for k := range t {
		left -= chance
		if left < 1e-12 {
			break
		}
		t[k] = left
		chance *= mean * (1 + float64(k)*doubt) / (float64(k+1) * (1 + mean*doubt))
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

// repairs prices the exchanges that give `failed` groups more syndromes.
func (p *Prices) repairs(n, failed, excess float64) (exchanges, syndromes float64) {
	return math.Log1p(failed) * (2*p.message + 32 + 2*p.work*n*hashNs), failed * (1.5*excess + 0.5)
}

// bestShape returns the cheapest sketch for d differences among `common` shared
// keys, and the price of finishing with it, less its own message and the closing one.
func (p *Prices) bestShape(common, d, spread float64, syndromes int) (best Shape, cost float64) {
	cost = never
	n := common + d/2
	previous := 0.0
	for load := 64.0; load >= 1.0/8; load /= 2 {
		groups := math.Ceil(d / load)
		if groups == previous || groups*depthMin > float64(syndromes) {
			continue
		}
		previous = groups
		mean := d / groups
		fails := newTail(mean, spread)

		// The best depth hardly depends on the width, so take a middling one.
		const middling = 13
		least := never
		depth := 0
		fixed := never
		perWidth := 0.0
		last := min(sketch.MaxSyndromes*3/4, syndromes/int(groups))
		for t := max(depthMin, int(mean*0.8)); t <= last; t += 1 + t/12 {
			if groups*fails[t] > wrongMax*math.Gamma(float64(t+1)) {
				continue
			}
			exchanges, more := p.repairs(n, groups*fails[t], fails.excess(t))
			sent := groups*float64(t) + more
			if c := exchanges + 2*p.work*syndromesNs(n, groups, middling, t) + middling*sent; c < least {
				least = c
				depth = t
				fixed = exchanges
				perWidth = sent
			}
			if groups*fails[t] < 1e-4 {
				break
			}
		}
		fixed += 64 + p.work*(2*n*narrowNs+d*decodeNs(mean))
		// No focus is cheaper than its two messages and the pointers' least bits.
		floor := fixed + 6*perWidth + 2*p.message + digestBits + 3.5*d
		for w, wider := sketch.MaxWidth, never; w >= 6 && floor < cost; w-- {
			cells := groups * float64(int(1)<<w-1)
			if cells < 4*d {
				break
			}
			c := fixed + float64(w)*perWidth + 2*p.work*syndromesNs(n, groups, w, depth) + p.focus(common, d, cells)
			if c > wider {
				break // The price has one minimum, and this width is past it.
			}
			wider = c
			if c < cost {
				best = Shape{int(groups), w, depth}
				cost = c
			}
		}
	}
	return best, cost
}

// focus prices what follows a decoded sketch: the pointers, the filters over the
// odd cells, and the passes that find what cancelled.
func (p *Prices) focus(common, d, cells float64) float64 {
	missed := Missed(d, cells)
	pointers := 24 + d*(math.Log2(cells/d)+1.5)
	caught, each := common*d/cells, d/2
	n := caught + each
	// Filter until the next halving costs more than the strangers that it drops.
	later := p.laterPasses(common, 0, missed)
	perStranger := max(p.laterPasses(common, 0.1, missed)-later, 1) / 0.1
	left := min(max(n/(perStranger*math.Ln2), negligible), max(missed/2, probablyNone/2), each/2)
	r := math.Log2(each / left)
	byHits := tableBits(n, r) + hitsBits(n, caught)
	byTurns := 4*p.message + 300 + 2.2*d + 2*r*(caught*1.04+8)
	return pointers + 2*p.message + min(byHits, byTurns) + p.work*n*tableBuildNs +
		digestBits + p.laterPasses(common, 2*left, missed)
}

// Missed returns how many of d differences are expected to share a cell, and cancel.
func Missed(d, cells float64) float64 { return -d * math.Expm1(-max(d-1, 0)/cells) }

// Deepen decides what to do about a sketch's open groups. It returns how many
// more syndromes to ask for, at most `syndromes` in all, or else zero and how
// many strangers will lie outside the focus.
func Deepen(b *Belief, p *Prices, s *sketch.Sketch, syndromes int) (more int, outside float64) {
	cells := float64(s.Layout().Cells)
	found := float64(s.Found())
	if s.Open() == 0 {
		return 0, Missed(found, cells)
	}
	open, depth := float64(s.Open()), s.Depth()
	fails, load := openTail(b, s)
	hidden := open * load
	missed := Missed(found+hidden, cells)

	// Asking for more leaves the hidden differences to this pass's focus.
	cost := p.laterPasses(b.common, hidden, missed) - p.laterPasses(b.common, 0, missed) -
		hidden*(math.Log2(cells/(found+hidden))+8)
	asking := 2*p.message + 32 + open*(math.Log2(float64(s.Groups())/open)+1.5) + 2*p.work*b.common*hashNs
	for t := 1; depth+t <= sketch.MaxSyndromes && t*s.Open() <= syndromes; t++ {
		exchanges, further := p.repairs(b.common, open*fails[depth+t], fails.excess(depth+t))
		wasted := fails[sketch.MaxSyndromes] * open * float64(sketch.MaxSyndromes-depth)
		if c := asking + exchanges + float64(s.Width())*(open*float64(t)+further+wasted); c < cost {
			more, cost = t, c
		}
	}
	return more, hidden + missed
}

// openTail returns the tail of an open group and its mean, given how all the
// groups have fared. The prior has heavy tails, so that a sketch that fails
// everywhere soon overrules the estimate that it was sized by.
func openTail(b *Belief, s *sketch.Sketch) (fails tail, load float64) {
	d, spread := b.difference()
	depth := s.Depth()
	open := float64(s.Open())
	closed := float64(s.Groups() - s.Open())
	guess := min(max(d/float64(s.Groups()), 0.1), 2*float64(depth))
	var total float64
	best := math.Inf(-1)
	for step := -32.0; step <= 64; step++ {
		off := step * math.Abs(step) / 512 // finest near the guess
		mean := guess * math.Exp(off)
		t := newTail(mean, 0)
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
