package plan

import "math"

// A Belief estimates how many of the candidates are common. Both
// sides' counts are known, so that one number gives the strangers on each.
type Belief struct {
	count    [2]float64 // each side's candidates
	common   float64    // how many of those are thought to be common
	variance float64    // the variance of that estimate

	// crowd is the size of the largest table whose cells followed the order of the ids. The
	// strangers that it left lie close to other ids, and only a larger table shows them.
	crowd float64
	// fruitless counts the coded tables that did not decode, or showed no stranger.
	fruitless int
}

// NewBelief starts from the two sizes and an estimate of how many elements
// only one side has.
func NewBelief(sizes [2]int, difference, deviation float64) Belief {
	var b Belief
	b.restart(sizes, difference, deviation*deviation)
	return b
}

func (b *Belief) restart(counts [2]int, difference, variance float64) {
	b.count = [2]float64{float64(counts[0]), float64(counts[1])}
	b.variance = variance / 4
	b.setCommon((b.count[0] + b.count[1] - difference) / 2)
}

// Count returns a side's candidates.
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

// Recount learns how many candidates a side has.
func (b *Belief) Recount(side Side, count int) {
	b.count[side] = float64(count)
	b.setCommon(b.common)
}

// Ordered learns that a table of so many cells, in the order of the ids, has been applied.
func (b *Belief) Ordered(cells float64) { b.crowd = max(b.crowd, cells) }

// showRate returns the chance that an ordered table of so many cells shows a stranger.
func (b *Belief) showRate(cells float64) float64 {
	return max(math.Exp(-(max(b.count[0], b.count[1])+b.crowd)/cells), 0.01)
}

// Shown learns that a coded table of so many cells showed some of each side's strangers,
// which leaves the given counts.
func (b *Belief) Shown(counts, shown [2]int, cells float64) {
	if shown == [2]int{} {
		b.fruitless++
	}
	// Each side's hidden strangers are a Poisson count, and the two differ by the lead.
	hiddenEach := 1/b.showRate(cells) - 1
	product := (float64(shown[0]) + 0.5) * (float64(shown[1]) + 0.5) * hiddenEach * hiddenEach
	lead := math.Abs(float64(counts[0] - counts[1]))
	pairs := 2 * product / (math.Sqrt((lead+1)*(lead+1)+4*product) + lead + 1)
	variance := pairs * (pairs + lead + 1) / (2*pairs + lead + 1) * (1 + hiddenEach)
	b.restart(counts, lead+2*pairs, 4*variance)
	b.Ordered(cells)
}

// Undecoded learns that a coded table of so many cells did not decode, and that about so many of them differ.
func (b *Belief) Undecoded(shown, cells float64) {
	const spread = 0.3
	b.fruitless++
	d, _ := b.difference()
	d = max(d, shown/b.showRate(cells))
	b.restart([2]int{b.Count(0), b.Count(1)}, d, spread*spread*d*d)
}

// Unequal learns that a digest failed.
func (b *Belief) Unequal(counts [2]int) {
	lead := math.Abs(float64(counts[0] - counts[1]))
	strangers := b.strangers()
	pairs := max(0, strangers[0]+strangers[1]-lead) / 2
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
	// With no real estimate, it is better to plan for less overlap than half. A filter for that
	// still leaves a cheap way on if there is more, and one for more is wasted if there is none.
	if deviation := math.Sqrt(b.variance); deviation > least/4 {
		common = max(0, min(common, b.common-min(deviation, least/3)/2))
	}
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
