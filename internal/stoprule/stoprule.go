// Package stoprule decides when the method of Kurtz and Manber's report (1984) stops, and
// how likely its result is then to be wrong. The names and the sections' numbers are theirs.
package stoprule

import "math"

// A Round is the numbers of candidates that one round began with, and its
// tables' size.
type Round struct{ X, Y, N float64 }

// A History is the rounds so far, and then the candidates that they left, with
// the size that the next tables would have.
type History []Round

func (h History) last() Round { return h[len(h)-1] }

// Rounds returns how many are complete.
func (h History) Rounds() int { return len(h) - 1 }

// vacant is (1 − 1/N)^count: the chance that a table of so many eliminates a stranger.
func (r Round) vacant(count float64) float64 { return math.Pow(1-1/r.N, count) }

// Weights give W_im, the weight of round i in the estimate after the whole history.
type Weights func(h History, i int) float64

// ByDrops weighs a round by the inverse of what it dropped, which is roughly the
// variance of that number.
func ByDrops(h History, i int) float64 {
	return 1 / (h[i].X + h[i].Y - h[i+1].X - h[i+1].Y + 1)
}

// Overlap is section 2's least-squares estimate of B, the size of the
// intersection. It may fall outside what is possible.
func (h History) Overlap(weights Weights) float64 {
	var excess, vacancy float64
	for i, r := range h[:h.Rounds()] {
		w := weights(h, i)
		excess += w * (h[i+1].X + h[i+1].Y - r.X*(1-r.vacant(r.Y)) - r.Y*(1-r.vacant(r.X)))
		vacancy += w * (r.vacant(r.Y) + r.vacant(r.X))
	}
	if vacancy == 0 {
		return 0
	}
	return excess / vacancy
}

// Costs are those of hashing a candidate, of a round's messages, and of sending
// an element, in any one unit.
type Costs struct{ Alpha, Beta, Gamma float64 }

// RoundPays is the cost rule: whether another round is expected to save more in
// elements not sent than it costs.
func (h History) RoundPays(c Costs) bool {
	r := h.last()
	b := min(max(h.Overlap(ByDrops), 0), r.X, r.Y)
	return c.Gamma*((r.X-b)*r.vacant(r.Y)+(r.Y-b)*r.vacant(r.X)) > c.Alpha*(r.X+r.Y)+c.Beta
}

// Stable reports whether neither side has changed in the last q rounds.
func (h History) Stable(q int) bool {
	return h.Rounds() >= q && h[h.Rounds()-q].X == h.last().X && h[h.Rounds()-q].Y == h.last().Y
}

// DisjointRounds is c·log₂log₂ n. Sets smaller than those of Table 1 count as
// 16, since the formula falls to nothing.
func DisjointRounds(c float64, n int) int {
	return int(math.Ceil(c * math.Log2(math.Log2(float64(max(n, 16))))))
}

// Doubts returns the chances, given the history, that X's candidates still hold a
// stranger, and that the sets are disjoint. The paper leaves both open.
//
// A stranger survives each round by itself, so the history's likelihood is a
// product of binomials, which telescopes. Beforehand the sets are as likely to be
// disjoint as not, and all other overlaps are alike.
func (h History) Doubts() (stranger, disjoint float64) {
	first, now := h[0], h.last()
	var survival float64 // log of the chance, for one stranger on each side
	for _, r := range h[:h.Rounds()] {
		survival += math.Log((1 - r.vacant(r.Y)) * (1 - r.vacant(r.X)))
	}
	most := min(now.X, now.Y)
	logLikelihood := func(b float64) float64 {
		return logFactorial(first.X-b) - logFactorial(now.X-b) + logFactorial(first.Y-b) - logFactorial(now.Y-b) + (most-b)*survival
	}
	// It is concave, so the sum can end a little past its peak.
	none := logLikelihood(0) + math.Log(min(first.X, first.Y))
	meet := math.Inf(-1)
	clean := logLikelihood(most)
	for b := most - 1; b > 0; b-- {
		l := logLikelihood(b)
		if meet = logSum(meet, l); l < meet-40 {
			break
		}
	}
	dirty := logSum(none, meet)
	total := logSum(clean, dirty)
	stranger = math.Exp(dirty - total)
	if now.X > now.Y {
		stranger = 1
	}
	return stranger, math.Exp(none - total)
}

func logFactorial(n float64) float64 {
	l, _ := math.Lgamma(n + 1)
	return l
}

func logSum(a, b float64) float64 { return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b))) }
