package plan

import (
	"math"

	"github.com/setmeet/setmeet/intersect/internal/codes/ribbon"
)

// A lattice is all the states that filters can reach. A filter of r bits halves the other
// side's strangers r times, so there are about 30 × 30 states. Dynamic programming finds
// the cheapest way through them, however many messages that takes.
//
// It works forwards and keeps only the cheapest path to each state, with the windows that this
// path has earned. Paths to one state have sent about as much, so their windows are alike.
type lattice struct {
	*Prices
	options   Options
	common    float64      // the common elements in scope
	outside   float64      // the strangers set aside
	whole     float64      // the common elements, in scope or not
	disjoint  float64      // the chance that there are none
	spread    float64      // how uncertain the difference now is, as a fraction of it
	strangers [2][]float64 // by side and halvings
	levels    [2]int       // the most halvings worth making

	paths   [2][]path // by the side whose turn it is, and by state
	endings []float64 // by state, the price of a digest and of the passes after it, or 0 until it is needed
	best    path      // the cheapest that ends the session

	sketches map[int]sketchPrice // by the difference, in halves of a doubling
}

// A state is how often each side's strangers have been halved.
type state [2]int

// A path is a series of messages from now on.
type path struct {
	cost    float64
	windows [2]Window
	first   opening
}

// An opening is the first move of a path, in few bytes. The zero value is that of a path with no move.
type opening struct {
	made, digest bool
	kind, bits   uint8
}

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
	l := &lattice{Prices: p, options: o, outside: b.outside, best: path{cost: never}, sketches: map[int]sketchPrice{}}
	for side, n := range b.strangers() {
		l.common = b.count[side] - n
		for l.strangers[side] = []float64{n}; n > negligible; l.levels[side]++ {
			n /= 2
			l.strangers[side] = append(l.strangers[side], n)
		}
	}
	l.whole = l.common + b.aside
	l.disjoint = b.chanceDisjoint(l.whole)
	_, l.spread = b.difference()
	l.endings = make([]float64, l.index(l.levels)+1)
	for side := range l.paths {
		l.paths[side] = make([]path, len(l.endings))
		for at := range l.paths[side] {
			l.paths[side][at].cost = never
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

// solve finds the best path. Every move leads to a later state, so one sweep is enough.
func (l *lattice) solve() {
	o := &l.options
	start := path{windows: o.Windows}
	l.moves(start, o.Side, state{})
	if o.Yield {
		l.moves(l.then(start, o.Side, Nothing, 0, 0), 1-o.Side, state{})
	}
	l.hits(start)
	for i := range l.levels[0] + 1 {
		for j := range l.levels[1] + 1 {
			l.leave(state{i, j})
		}
	}
}

// leave follows the paths that have reached a state. Either side may pass the turn.
func (l *lattice) leave(s state) {
	at := l.index(s)
	for me := range Side(2) {
		from := l.paths[me][at]
		if other := l.paths[1-me][at]; other.cost+l.message < from.cost {
			from = l.then(other, 1-me, Nothing, 0, 0)
		}
		if from.cost+l.message < l.best.cost {
			l.moves(from, me, s)
		}
	}
}

// then returns a path with one more message, whose main step has a kind, a strength and a size in bits.
func (l *lattice) then(p path, me Side, kind Kind, strength int, bits float64) path {
	waits, window := l.Send(p.windows[me], bits)
	p.cost += l.message + bits + waits
	p.windows[me] = window
	if !p.first.made {
		p.first = opening{made: true, kind: uint8(kind), bits: uint8(strength)}
	}
	return p
}

// finish offers a path that ends the session at a further price.
func (l *lattice) finish(p path, price float64) {
	p.cost += price
	if p.cost < l.best.cost {
		l.best = p
	}
}

// arrive notes a path on which a side has just sent a filter that leads to a state. If that is
// the path's only message, then a digest with it belongs to the opening.
func (l *lattice) arrive(p path, me Side, s state, only bool) {
	if p.cost >= l.best.cost {
		return
	}
	if known := &l.paths[1-me][l.index(s)]; p.cost < known.cost && s != (state{}) {
		*known = p
	}
	// A side left with no candidates ends the session without a digest. If it has some after
	// all, it takes a table of them and its hits.
	if left := l.outside + l.strangers[1-me][s[1-me]]; left < probablyNone && l.disjoint > 0 {
		otherwise := 2*l.message + digestBits + tableBits(l.whole+1, 16)
		l.finish(p, l.done[1-me]+(1-l.disjoint*math.Exp(-left))*otherwise)
	}
	p.first.digest = p.first.digest || only
	l.finish(p, l.ending(s)+l.done[1-me])
}

// ending returns the price of a digest in a state, with the passes that follow if it fails.
func (l *lattice) ending(s state) float64 {
	d := l.difference(s)
	if d > max(l.outside, probablyNone) {
		return never
	}
	price := &l.endings[l.index(s)]
	if *price == 0 {
		*price = digestBits + l.laterPasses(l.whole, d, l.outside)
	}
	return *price
}

// hits follows the path that answers the table just received, if there is one.
func (l *lattice) hits(start path) {
	o := &l.options
	halvings := int(math.Round(-math.Log2(max(o.HitRate, 1e-18))))
	if o.TableCells == 0 || halvings <= 0 || l.levels[1-o.Side] == 0 {
		return
	}
	answered := l.then(start, o.Side, Hits, 0, hitsBits(float64(o.TableCells), float64(o.TableHits)))
	l.arrive(answered, o.Side, l.halve(state{}, 1-o.Side, halvings), true)
}

// moves follows every move of a side that sends something.
func (l *lattice) moves(from path, me Side, s state) {
	n := l.common + l.strangers[me][s[me]]
	m := l.common + l.strangers[1-me][s[1-me]]
	// Only an ordered table lets a large set answer a small one without reading
	// all of itself, and a server must not pay that for every small client.
	ordered := l.options.Ordered && s == state{}
	if ordered && isMuchLarger(n, m) {
		return
	}
	orderedOnly := ordered && isMuchLarger(m, n)
	if !orderedOnly {
		bare := l.then(from, me, Nothing, 0, 0)
		bare.first.digest = bare.first.digest || !from.first.made
		l.finish(bare, l.ending(s)+l.done[1-me])
		l.sketch(from, me, s)
	}
	if n > float64(l.options.FilterMax[me]) {
		return
	}
	l.tables(from, me, s, ordered)
	if !orderedOnly {
		l.ribbons(from, me, s)
	}
}

// isMuchLarger tells whether the larger side should only ever answer an ordered table.
func isMuchLarger(large, small float64) bool { return large >= 16*small+1024 }

// tables follows a table of each strength, both by itself and answered by hits.
func (l *lattice) tables(from path, me Side, s state, ordered bool) {
	them := 1 - me
	n := l.common + l.strangers[me][s[me]]
	m := l.common + l.strangers[them][s[them]]
	kind := Table
	work := l.work * (n*tableBuildNs + m*tableProbeNs)
	recheck := l.work * n * tableProbeNs
	if ordered {
		kind = OrderedTable
		work = l.work * (n*orderedBuildNs + min(m*orderedProbeNs, n*orderedSeekNs))
		recheck = l.work * n * orderedHitsNs
	}
	from.cost += work
	myRoom := l.levels[me] - s[me]
	theirRoom := l.levels[them] - s[them]
	if theirRoom == 0 || from.cost+l.message+tableBits(n, 1) >= l.best.cost {
		return
	}
	// The hits pass a stranger when any of their m candidates lies in its cell.
	hitsLoss := int(math.Round(math.Log2((m + 1) / (n + 1))))
	answer := hitsBits(n, l.common)
	for r := 1; r <= min(theirRoom+myRoom, ribbon.MaxBits); r++ {
		sent := l.then(from, me, kind, r, tableBits(n, float64(r)))
		if sent.cost >= l.best.cost {
			return
		}
		filtered := l.halve(s, them, r)
		if r <= theirRoom {
			l.arrive(sent, me, filtered, !from.first.made)
		}
		if r > hitsLoss {
			sent.cost += recheck
			l.arrive(l.then(sent, them, Hits, 0, answer), them, l.halve(filtered, me, r-hitsLoss), false)
		}
	}
}

// ribbons follows a ribbon of each strength.
func (l *lattice) ribbons(from path, me Side, s state) {
	them := 1 - me
	n := l.common + l.strangers[me][s[me]]
	m := l.common + l.strangers[them][s[them]]
	for r := 1; r <= min(l.levels[them]-s[them], ribbon.MaxBits); r++ {
		sent := l.then(from, me, Ribbon, r, ribbonBits(n, r))
		sent.cost += l.work * (n*(ribbonBuildNs+ribbonBitNs*float64(r)) + m*ribbonProbeNs)
		if sent.cost >= l.best.cost {
			return
		}
		l.arrive(sent, me, l.halve(s, them, r), !from.first.made)
	}
}

// A sketchPrice is the price of finishing with a sketch for some difference, and the bits of its syndromes.
type sketchPrice struct{ difference, cost, bits float64 }

// sketch follows a sketch, which is priced to the end of the session in closed form.
func (l *lattice) sketch(from path, me Side, s state) {
	d := max(l.difference(s), 1)
	if l.options.Syndromes == 0 || d > l.common/2 || from.cost+3*l.message+10*d >= l.best.cost {
		return
	}
	key, spread := int(2*math.Log2(d)), 0.0
	if s == (state{}) {
		key, spread = -1, l.spread
	}
	price, known := l.sketches[key]
	if !known {
		shape, cost := l.bestShape(l.common, d, spread, l.options.Syndromes)
		price = sketchPrice{d, cost, float64(shape.Groups * shape.Width * shape.Depth)}
		l.sketches[key] = price
	}
	// The pointers and their table take about as many bits as the syndromes.
	scale := d / price.difference
	myWaits, _ := l.Send(from.windows[me], scale*price.bits)
	theirWaits, _ := l.Send(from.windows[1-me], scale*price.bits)
	fixed := 2 * l.message
	l.finish(l.then(from, me, Sketch, 0, 0), fixed+scale*(price.cost-fixed)+myWaits+theirWaits+l.done[1-me])
}
