package plan

import (
	"math"

	"github.com/setmeet/setmeet/intersect/internal/codes/ribbon"
)

// A lattice is all the states that filters can reach. A filter of r bits halves the other side's strangers
// r times, and a coded table both sides', so there are about 30 × 30 states. Dynamic programming finds
// the cheapest way through them, however many messages that takes.
//
// It works forwards and keeps only the cheapest path to each state, with the windows that this
// path has earned. Paths to one state have sent about as much, so their windows are alike.
type lattice struct {
	*Prices
	options   Options
	common    float64      // the common elements
	crowd     float64      // the Belief's
	disjoint  float64      // the chance that nothing is common
	spread    float64      // how uncertain the difference now is, as a fraction of it
	strangers [2][]float64 // by side and halvings
	levels    [2]int       // the most halvings worth making

	paths    [2][]path // by the side whose turn it is, and by state
	endings  []float64 // by state, the price of a digest and of the passes after it, or 0 until it is needed
	best     path      // the cheapest that ends the session
	openings []Move    // the first moves of paths
}

// A state is how often each side's strangers have been halved.
type state [2]int

// A path is a series of messages from now on.
type path struct {
	cost    float64
	windows [2]Window
	crowd   float32 // the Belief's
	carried float32 // the bits that the next message begins with: an opening, or misses
	first   int16   // one more than the index of its first move among the openings, or 0 if it has no move
	digest  bool    // whether that move carries one
}

const (
	// negligible is the expected number of strangers at which filtering stops.
	negligible = 1.0 / 4096
	// A pass may end only when probably no stranger is left. Without that rule, too low
	// a price on later passes would end each one before it had filtered anything.
	probablyNone = 0.7
)

// never is the price of a move that cannot be made.
var never = math.Inf(1)

func newLattice(b *Belief, p *Prices, o Options) *lattice {
	l := &lattice{Prices: p, options: o, crowd: b.crowd, best: path{cost: never}}
	for side, n := range b.strangers() {
		l.common = b.count[side] - n
		for l.strangers[side] = []float64{n}; n > negligible; l.levels[side]++ {
			n /= 2
			l.strangers[side] = append(l.strangers[side], n)
		}
	}
	l.disjoint = b.chanceDisjoint(l.common)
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
	start := path{windows: o.Windows, crowd: float32(l.crowd)}
	if o.Opening {
		start.carried = openingBits
	}
	if o.Missed > 0 {
		start.carried = float32(missesBits(l.common, float64(o.Missed)))
	}
	l.moves(start, o.Side, state{})
	if o.Yield {
		l.moves(l.then(start, o.Side, Move{}, 0), 1-o.Side, state{})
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
			from = l.then(other, 1-me, Move{}, 0)
		}
		if from.cost+l.message < l.best.cost {
			l.moves(from, me, s)
		}
	}
}

// then returns a path with one more message, which makes a move in so many bits.
func (l *lattice) then(p path, me Side, move Move, bits float64) path {
	bits += float64(p.carried)
	waits, window := l.Send(p.windows[me], bits+envelopeBits)
	p.cost += l.message + bits + waits
	p.windows[me] = window
	p.carried = 0
	if p.first == 0 {
		l.openings = append(l.openings, move)
		p.first = int16(len(l.openings))
	}
	return p
}

// reach notes a path that leads to a state, and to a side's turn.
func (l *lattice) reach(p path, turn Side, s state) {
	known := &l.paths[turn][l.index(s)]
	if p.cost+float64(p.carried) < known.cost+float64(known.carried) && s != (state{}) {
		*known = p
	}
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
	l.reach(p, 1-me, s)
	// A side left with no candidates ends the session without a digest. If it has some after
	// all, it takes a table of them and its hits.
	if left := l.strangers[1-me][s[1-me]]; left < probablyNone && l.disjoint > 0 {
		otherwise := 2*l.message + digestBits + tableBits(l.common+1, 16)
		l.finish(p, l.done[1-me]+(1-l.disjoint*math.Exp(-left))*otherwise)
	}
	p.digest = p.digest || only
	l.finish(p, l.ending(s)+l.done[1-me])
}

// ending returns the price of a digest in a state, with the passes that follow if it fails.
func (l *lattice) ending(s state) float64 {
	d := l.difference(s)
	if d > probablyNone {
		return never
	}
	price := &l.endings[l.index(s)]
	if *price == 0 {
		*price = digestBits + l.laterPasses(l.common, d, l.options.Sums > 0)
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
	answered := l.then(start, o.Side, Move{Kind: Hits}, hitsBits(float64(o.TableCells), float64(o.TableHits)))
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
		bare := l.then(from, me, Move{}, 0)
		bare.digest = bare.digest || from.first == 0
		l.finish(bare, l.ending(s)+l.done[1-me])
	}
	if n > float64(l.options.FilterMax[me]) {
		return
	}
	l.tables(from, me, s, ordered)
	if !orderedOnly {
		l.codedTables(from, me, s)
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
	myRoom := l.levels[me] - s[me]
	theirRoom := l.levels[them] - s[them]
	if theirRoom == 0 || from.cost+l.message+max(work, tableBits(n, 1)) >= l.best.cost {
		return
	}
	// The hits pass a stranger when any of their m candidates lies in its cell.
	hitsLoss := int(math.Round(math.Log2((m + 1) / (n + 1))))
	answer := hitsBits(n, l.common)
	for r := 1; r <= min(theirRoom+myRoom, ribbon.MaxBits); r++ {
		bits := tableBits(n, float64(r))
		sent := l.then(from, me, Move{Kind: kind, Bits: r}, bits)
		sent.cost += work
		if ordered {
			sent.cost -= overlap(bits, work)
			sent.crowd = float32(math.Ldexp(n, r))
		}
		if sent.cost >= l.best.cost {
			return
		}
		filtered := l.halve(s, them, r)
		if r <= theirRoom {
			l.arrive(sent, me, filtered, from.first == 0)
		}
		if r > hitsLoss {
			sent.cost += recheck
			l.arrive(l.then(sent, them, Move{Kind: Hits}, answer), them, l.halve(filtered, me, r-hitsLoss), false)
		}
	}
}

// ribbons follows a ribbon of each strength.
func (l *lattice) ribbons(from path, me Side, s state) {
	them := 1 - me
	n := l.common + l.strangers[me][s[me]]
	m := l.common + l.strangers[them][s[them]]
	for r := 1; r <= min(l.levels[them]-s[them], ribbon.MaxBits); r++ {
		sent := l.then(from, me, Move{Kind: Ribbon, Bits: r}, ribbonBits(n, r))
		sent.cost += l.work * (n*(ribbonBuildNs+ribbonBitNs*float64(r)) + m*ribbonProbeNs)
		if sent.cost >= l.best.cost {
			return
		}
		l.arrive(sent, me, l.halve(s, them, r), from.first == 0)
	}
}
