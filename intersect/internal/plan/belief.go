package plan

import "math"

// A Belief estimates how many of the candidates in scope are common. Both
// sides' counts are known, so that one number gives the strangers on each.
type Belief struct {
	count    [2]float64 // each side's candidates in scope
	common   float64    // how many of those are thought to be common
	variance float64    // the variance of that estimate

	// While a sketch has narrowed the scope:
	aside   float64 // common elements set aside
	outside float64 // strangers set aside, on both sides together
}

// NewBelief starts from the two sizes and an estimate of how many elements
// only one side has.
func NewBelief(sizes [2]int, difference, deviation float64) Belief {
	var b Belief
	b.restart(sizes, difference, deviation*deviation)
	return b
}

func (b *Belief) restart(counts [2]int, difference, variance float64) {
	*b = Belief{count: [2]float64{float64(counts[0]), float64(counts[1])}, variance: variance / 4}
	b.setCommon((b.count[0] + b.count[1] - difference) / 2)
}

// Count returns a side's candidates in scope.
func (b *Belief) Count(side Side) int { return int(b.count[side]) }

func (b *Belief) setCommon(c float64) { b.common = max(0, min(c, b.count[0], b.count[1])) }

// Dropped learns that a filter which passes strangers at the given rate dropped
// n of a side's candidates. It is a Kalman update, in which n/(1 − rate) measures
// that side's strangers: the paper's estimator, weighed against what was known.
func (b *Belief) Dropped(side Side, n int, rate float64) {
	dropped := float64(n)
	pass := min(max(rate, 1e-15), 0.99)
	drop := 1 - pass
	strangers := b.count[side] - b.common
	if n == 0 {
		// The variance must grow, or a wrong certainty would repeat this filter for ever.
		b.variance = max(b.variance, (min(b.count[0], b.count[1])-b.common)/2)
	}
	noise := max(strangers, dropped, 1) * pass * drop
	surprise := dropped - drop*strangers
	expected := drop*drop*b.variance + noise
	// Beyond four standard deviations, the earlier estimate is given up.
	if surprise*surprise > 16*expected {
		strangers = dropped / drop
		b.variance = (dropped + 1) * pass / (drop * drop)
	} else {
		strangers += surprise * drop * b.variance / expected
		b.variance *= noise / expected
	}
	common := b.count[side] - strangers
	b.count[side] = max(0, b.count[side]-dropped)
	b.setCommon(common)
}

// Narrow learns that the scope is now `odd` cells of a sketch's table, in which
// the given side has `count` candidates, with about `outside` strangers elsewhere.
// The other side's count is a guess until Recount.
func (b *Belief) Narrow(side Side, count, odd int, outside float64) {
	inside := float64(odd)
	lead := (b.count[side] - b.count[1-side]) * inside / max(inside+outside, 1)
	whole := (b.count[0] + b.count[1] - inside - outside) / 2
	b.count[side] = float64(count)
	b.count[1-side] = max(0, float64(count)-lead)
	// An odd cell almost always holds one stranger, and seldom three.
	b.variance = 0.01 + inside*1e-4
	b.setCommon((b.count[0] + b.count[1] - inside) / 2)
	b.aside = max(0, whole-b.common)
	b.outside = outside
}

// Recount corrects the count that Narrow guessed.
func (b *Belief) Recount(side Side, count int) {
	common := b.common + (float64(count)-b.count[side])/2
	b.count[side] = float64(count)
	b.setCommon(common)
}

// Widen learns that a digest failed, which leaves all candidates in scope.
func (b *Belief) Widen(counts [2]int) {
	lead := math.Abs(float64(counts[0] - counts[1]))
	strangers := b.strangers()
	pairs := max(0, strangers[0]+strangers[1]+b.outside-lead) / 2
	if lead == 0 {
		// The counts do not explain the failure, so each side has a stranger.
		pairs = max(pairs, 1e-9) / -math.Expm1(-max(pairs, 1e-9))
	}
	b.restart(counts, lead+2*pairs, 4*(b.variance+pairs+0.04*pairs*pairs))
}

// strangers returns each side's expected strangers. While there is doubt about
// the smaller side, it is not taken to have none.
func (b *Belief) strangers() [2]float64 {
	least := min(b.count[0], b.count[1])
	doubt := min(b.variance, 0.6*math.Sqrt(b.variance), least)
	common := min(b.common, least-doubt)
	return [2]float64{b.count[0] - common, b.count[1] - common}
}

// difference returns the expected strangers of both sides, and the standard
// deviation of that as a fraction of it.
func (b *Belief) difference() (d, spread float64) {
	s := b.strangers()
	d = max(s[0]+s[1], 1)
	return d, min(2*math.Sqrt(b.variance)/d, 1)
}

// chanceDisjoint returns the chance that nothing is common, when so much is expected to be. Sets
// often share nothing at all, so a close estimate that cannot be told from zero makes that likely.
func (b *Belief) chanceDisjoint(common float64) float64 {
	const likely = 0.7
	deviation := math.Sqrt(b.variance)
	if common < 2*deviation && deviation < min(b.count[0], b.count[1])/20 {
		return max(likely, math.Exp(-common))
	}
	if common < 8 {
		return math.Exp(-common)
	}
	return 0
}
