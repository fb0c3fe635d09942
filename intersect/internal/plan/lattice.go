package plan

import (
	"math"

	"github.com/setmeet/setmeet/intersect/internal/codes/ribbon"
)

// A lattice is all the states that filters can reach. A filter of r bits halves the other
// side's strangers r times, so there are about 30 × 30 states. Dynamic programming finds
// the cheapest way through them, however many messages that takes.
// A state is left by a digest or a sketch, priced in closed form.
type lattice struct {
	*Prices
	options     Options
	common      float64      // the common elements in scope
	outside     float64      // the strangers set aside
	whole       float64      // the common elements, in scope or not
	strangers   [2][]float64 // by side and halvings
	levels      [2]int       // the most halvings worth making
	sketchNow   float64      // the price of a sketch, as uncertain as the difference now is
	sketchLater []float64    // its price once a filter has measured the difference, by the log2 of that

	// By side and state, the expected price of finishing:
	moving [2][]float64 // when that side must send something
	ending [2][]float64 // when it has just sent a digest
	after  [2][]float64 // when it has just sent a filter, and may add a digest
}

// A state is how often each side's strangers have been halved.
type state [2]int

const (
	// negligible is the expected number of strangers at which filtering stops.
	negligible = 1.0 / 4096
	// A pass may end only when the strangers left in scope are no more than those
	// outside it, or probably none. Without that rule, too low a price on later
	// passes would end each one before it had filtered anything.
	probablyNone = 0.7
)

// never is the price of a move that cannot be made.
var never = math.Inf(1)

func newLattice(b *Belief, p *Prices, o Options) *lattice {
	l := &lattice{Prices: p, options: o, outside: b.outside, sketchNow: never}
	for side, n := range b.strangers() {
		l.common = b.count[side] - n
		for l.strangers[side] = []float64{n}; n > negligible; l.levels[side]++ {
			n /= 2
			l.strangers[side] = append(l.strangers[side], n)
		}
	}
	l.whole = l.common + b.aside
	if d, spread := b.difference(); o.Syndromes > 0 {
		if d <= l.common/2 {
			_, l.sketchNow = p.bestShape(l.common, d, spread, o.Syndromes)
		}
		for later := 1.0; later <= min(2*d, l.common/2); later *= 2 {
			_, cost := p.bestShape(l.common, later, 0, o.Syndromes)
			l.sketchLater = append(l.sketchLater, cost)
		}
	}
	return l
}

func (l *lattice) index(s state) int { return s[0]*(l.levels[1]+1) + s[1] }

func (l *lattice) halve(s state, side Side, times int) state {
	s[side] = min(s[side]+times, l.levels[side])
	return s
}

func (l *lattice) difference(s state) float64 { return l.strangers[0][s[0]] + l.strangers[1][s[1]] }

// solve prices every state, from the last to the first.
func (l *lattice) solve() {
	for side := range 2 {
		n := l.index(l.levels) + 1
		l.moving[side] = make([]float64, n)
		l.ending[side] = make([]float64, n)
		l.after[side] = make([]float64, n)
	}
	for i := l.levels[0]; i >= 0; i-- {
		for j := l.levels[1]; j >= 0; j-- {
			l.price(state{i, j})
		}
	}
}

// price fills in the three prices of a state. It needs those of all the states beyond it.
func (l *lattice) price(s state) {
	at, end := l.index(s), never
	if d := l.difference(s); d <= max(l.outside, probablyNone) {
		end = digestBits + l.laterPasses(l.whole, d, l.outside)
	}
	for me := range Side(2) {
		l.ending[me][at] = end + l.done[1-me]
		_, l.moving[me][at] = l.best(me, s)
	}
	for me := range Side(2) {
		cost := min(l.ending[me][at], l.moving[1-me][at], l.message+l.moving[me][at])
		// A side left with no candidates ends the session without a digest.
		if left := l.whole + l.outside + l.strangers[1-me][s[1-me]]; left < 8 && cost < never {
			cost += math.Exp(-left) * (l.done[1-me] - cost)
		}
		l.after[me][at] = cost
	}
}

// digests reports whether a filter that leads to the given state should carry a digest.
func (l *lattice) digests(me Side, at int) bool {
	return l.ending[me][at] <= min(l.moving[1-me][at], l.message+l.moving[me][at])
}

// best returns a side's cheapest move that sends something, and the price of
// finishing that way.
func (l *lattice) best(me Side, s state) (Move, float64) {
	them := 1 - me
	n := l.common + l.strangers[me][s[me]]
	m := l.common + l.strangers[them][s[them]]
	// Only an ordered table lets a large set answer a small one without reading
	// all of itself, and a server must not pay that for every small client.
	ordered := l.options.Ordered && s == state{}
	if ordered && isMuchLarger(n, m) {
		return Move{}, never
	}
	orderedOnly := ordered && isMuchLarger(m, n)

	move, cost := Move{}, never
	if !orderedOnly {
		if end := l.ending[me][l.index(s)]; end < cost {
			move, cost = Move{Digest: true}, end
		}
		if sketch := l.sketch(s) + l.done[them]; sketch < cost {
			move, cost = Move{Kind: Sketch}, sketch
		}
	}
	if n > float64(l.options.FilterMax[me]) {
		return move, l.message + cost
	}

	tableKind := Table
	tableWork := l.work * (n*tableBuildNs + m*tableProbeNs)
	recheck := l.work * n * tableProbeNs
	if ordered {
		tableKind = OrderedTable
		recheck = l.work * n * orderedHitsNs
		tableWork = l.work * (n*orderedBuildNs + min(m*orderedProbeNs, n*orderedSeekNs))
	}
	ribbonWork := l.work * m * ribbonProbeNs
	// The hits pass a stranger when any of their m candidates lies in its cell.
	answer := l.message + hitsBits(n, l.common) + recheck
	hitsLoss := int(math.Round(math.Log2((m + 1) / (n + 1))))

	// This loop is most of planning, so it walks the lattice by strides.
	var filter Move
	var leadsTo int
	strides := [2]int{l.levels[1] + 1, 1}
	from := l.index(s)
	myStride := strides[me]
	theirStride := strides[them]
	myRoom := l.levels[me] - s[me]
	theirRoom := l.levels[them] - s[them]
	afterMine := l.after[me]
	afterTheirs := l.after[them]
	for r := 1; r <= min(theirRoom+myRoom, ribbon.MaxBits); r++ {
		at := from + min(r, theirRoom)*theirStride
		asTable := tableBits(n, float64(r)) + tableWork
		if r <= theirRoom {
			if c := asTable + afterMine[at]; c < cost {
				filter = Move{Kind: tableKind, Bits: r}
				leadsTo = at
				cost = c
			}
			if c := l.ribbonCost(n, r) + ribbonWork + afterMine[at]; c < cost && !orderedOnly {
				filter = Move{Kind: Ribbon, Bits: r}
				leadsTo = at
				cost = c
			}
		}
		if r > hitsLoss && theirRoom > 0 {
			if c := asTable + answer + afterTheirs[at+min(r-hitsLoss, myRoom)*myStride]; c < cost {
				filter = Move{Kind: tableKind, Bits: r}
				leadsTo = -1
				cost = c
			}
		}
		if float64(r)*n > cost {
			break
		}
	}
	if filter.Kind != Nothing {
		move = filter
		move.Digest = leadsTo >= 0 && l.digests(me, leadsTo)
	}
	return move, l.message + cost
}

// isMuchLarger tells whether the larger side should only ever answer an ordered table.
func isMuchLarger(large, small float64) bool { return large >= 16*small+1024 }

// sketch interpolates the price of a sketch in a state.
func (l *lattice) sketch(s state) float64 {
	if s == (state{}) {
		return l.sketchNow
	}
	fraction, exponent := math.Frexp(max(l.difference(s), 1))
	if exponent >= len(l.sketchLater) || l.sketchLater[exponent] == never {
		return never
	}
	above := 2*fraction - 1
	return (1-above)*l.sketchLater[exponent-1] + above*l.sketchLater[exponent]
}
