package plan

import (
	"math"

	"github.com/setmeet/setmeet/intersect/internal/codes/bch"
	"github.com/setmeet/setmeet/intersect/internal/codes/coded"
)

// A Shape is a coded table's groups, and the bits of each of its sums. Depth is a group's
// syndromes or, in an invertible table, the slots in a quarter of a group.
type Shape struct{ Groups, Width, Depth int }

// shapeBits is what a coded table takes beside its code: its shape and its hash.
const shapeBits = 32 + 128

// A margin is so many standard deviations above the expected difference.
type margin struct {
	z      float64
	beyond float64 // the chance of more than that
	excess float64 // the mean of what lies beyond it, in standard deviations
}

func marginsAt(zs ...float64) (margins []margin) {
	for _, z := range zs {
		beyond := math.Erfc(z/math.Sqrt2) / 2
		margins = append(margins, margin{z, beyond, math.Exp(-z*z/2)/math.Sqrt(2*math.Pi) - z*beyond})
	}
	return margins
}

var (
	syndromeMargins   = marginsAt(-1, -0.3, 0.5, 1.5, 2.5, 3.3, 4)
	invertibleMargins = marginsAt(0.5, 0.9, 1.2, 1.5, 2, 2.5, 3.2)
)

// A draft is a coded table that a side could send, before its code is chosen. A stranger shows
// unless it shares its cell with another id, so more cells show more, and halve both sides' strangers more often.
type draft struct {
	from     path
	me       Side
	to       state
	keys     float64
	cells    float64
	shown    float64 // the differences that it is expected to show
	spread   float64 // how uncertain that is, as a fraction of it
	misses   float64 // the bits of its answer
	overhead float64 // the price of the work that either code takes
}

// codedTables follows coded tables of a few sizes: small ones that leave the rest to the next, and
// those that are likely to show every stranger.
func (l *lattice) codedTables(from path, me Side, s state) {
	d := l.difference(s)
	t := draft{from: from, me: me, spread: l.spread}
	t.keys = l.common + max(l.strangers[0][s[0]], l.strangers[1][s[1]])
	t.overhead = l.work * t.keys * (5*cellNs + 2*tableHashNs)
	least := from.cost + 2*l.message + shapeBits + t.overhead + 8*d
	if l.options.Sums == 0 || d < probablyNone/4 || d > l.common/3 || least >= l.best.cost {
		return
	}
	if s != (state{}) {
		// The filters on the way will have measured the difference.
		t.spread = min(1/math.Sqrt(d), 1)
	}
	mine := l.strangers[me][s[me]]
	missBits := missesBits(t.keys, mine)
	all := max(2, int(math.Log2(d))+3) // leaves at most a quarter of a stranger
	previous := 0
	for _, halvings := range [...]int{2, 3, min(5, all), all, all + 2, all + 4, all + 7} {
		if halvings <= previous {
			continue
		}
		previous = halvings
		hidden := math.Ldexp(1, -halvings)
		t.to = l.halve(l.halve(s, 0, halvings), 1, halvings)
		t.cells = (t.keys + float64(from.crowd)) / hidden * (1 - hidden/2)
		t.shown = max(d*(1-hidden), 1)
		t.misses = missBits * (1 - hidden)
		l.syndromes(&t)
		if halvings >= all {
			l.invertible(&t)
		}
	}
}

// answered notes the path on which a coded table is sent and decoded, at a price beyond its first bits.
func (l *lattice) answered(t *draft, move Move, bits, further float64) {
	bits += shapeBits
	if t.from.cost+2*l.message+bits+further+t.overhead+t.misses >= l.best.cost {
		return
	}
	them := 1 - t.me
	p := l.then(t.from, t.me, move, bits)
	p.cost += further + t.overhead
	p.crowd = float32(t.cells)
	p.carried = float32(t.misses)
	l.reach(p, them, t.to)
	l.finish(l.then(p, them, Move{}, 0), l.ending(t.to)+l.done[t.me])
}

// syndromes follows the table as syndromes, in each field that gives its groups a sensible load.
func (l *lattice) syndromes(t *draft) {
	const loadMin = 5
	_, oneGroup := math.Frexp(t.cells)
	_, groupBits := math.Frexp(t.shown / loadMin)
	widest := min(max(oneGroup-max(groupBits-1, 0)+1, bch.MinWidth), bch.MaxWidth)
	for width := widest; width >= bch.MinWidth; width-- {
		if !bch.HasWidth(width) {
			continue
		}
		groups := math.Ceil(t.cells/float64(bch.Cells(width)) - 0.15)
		groups = max(groups, 1)
		load := t.shown / groups
		if load < float64(bch.MaxDepth(width))/2 {
			l.syndromesIn(t, groups, width)
		}
		if load < 2*loadMin && groups > 1 {
			return
		}
	}
}

// syndromesIn follows the table in one field, at the depth that best trades syndromes against asking for more.
func (l *lattice) syndromesIn(t *draft, groups float64, width int) {
	load := t.shown / groups
	if groups*(load+1) > float64(l.options.Sums)/2 {
		return
	}
	deviation := math.Sqrt(load*(1-0.9/groups) + t.spread*t.spread*load*load)
	perDepth := groups*float64(width) + 2*l.work*syndromeNs(t.keys, groups, width, load)
	decoding := l.work * t.shown * decodeNs(load, width)
	cost, further, depth := never, 0.0, 0
	for _, m := range syndromeMargins {
		// The count in a group is skewed, as Poisson's is.
		skew := (m.z*m.z - 1) / 6 * deviation * deviation / load
		first := max(1, int(math.Round(load+m.z*deviation+skew)))
		if coded.Capacity(first, int(groups)) < first {
			first++
		}
		if first > bch.MaxDepth(width) || float64(first)*groups > float64(l.options.Sums) {
			break
		}
		more := (1.3*m.excess*deviation + 0.7*m.beyond) * perDepth
		rest := more + l.exchanges(groups*m.beyond) + decoding*(1+m.beyond)
		if c := float64(first)*perDepth + rest; c < cost {
			cost = c
			further = c - float64(first*width)*groups
			depth = first
		}
	}
	if depth > 0 {
		l.answered(t, Move{Kind: Coded, Shape: Shape{int(groups), width, depth}}, float64(depth*width)*groups, further)
	}
}

// exchanges prices the messages that it takes until so many open groups have all decoded.
func (p *Prices) exchanges(open float64) float64 {
	return math.Log1p(open)*(2*p.message+32) + 2*open
}

// invertible follows the table as an invertible one, with each margin, and at the size that just
// fills the window. Even a small chance to save a round trip is worth the bytes of that one.
func (l *lattice) invertible(t *draft) {
	// Groups fit the cache.
	const groupLoad = 4096
	groups := math.Ceil(t.shown / groupLoad)
	_, width := math.Frexp(0.9 * t.cells / groups)
	width = max(width, bch.MinWidth)
	if groups*math.Ldexp(1, width) > coded.MaxCells/2 {
		return
	}
	load := t.shown / groups
	fullest := math.Sqrt(2 * math.Log(groups) * load)
	for _, m := range invertibleMargins {
		quarter := math.Ceil(slotsToPeel(load*math.Exp(m.z*t.spread)+fullest) / coded.Quarters)
		l.invertibleOf(t, groups, width, quarter, m.beyond)
	}
	if l.roundTrip == 0 || t.spread == 0 {
		return
	}
	room := t.from.windows[t.me].room() - float64(t.from.carried) - shapeBits
	quarter := math.Floor(room / float64(width) / groups / coded.Quarters)
	most := peeledFrom(quarter*coded.Quarters) - fullest
	if most > load*math.Exp(boldest*t.spread) {
		z := math.Log(most/load) / t.spread
		l.invertibleOf(t, groups, width, quarter, math.Erfc(z/math.Sqrt2)/2)
	}
}

// boldest is the lowest margin for an invertible table. The price of a failure is only rough,
// so a table that is all but sure to fail must not be tried.
const boldest = -0.5

// Peeling needs 1.3 slots a difference, and small groups need more.
const (
	slotsEach  = 1.31
	slotsRoot  = 2.2
	slotsFixed = 20
)

// slotsToPeel returns the slots that a group needs for so many differences.
func slotsToPeel(differences float64) float64 {
	return slotsEach*differences + slotsRoot*math.Sqrt(differences) + slotsFixed
}

// peeledFrom is the inverse of slotsToPeel.
func peeledFrom(slots float64) (differences float64) {
	root := (math.Sqrt(slotsRoot*slotsRoot+4*slotsEach*max(slots-slotsFixed, 0)) - slotsRoot) / (2 * slotsEach)
	return root * root
}

// invertibleOf follows an invertible table of one shape. If it fails, it is sent again, larger.
func (l *lattice) invertibleOf(t *draft, groups float64, width int, quarter, failure float64) {
	slots := groups * quarter * coded.Quarters
	if slots > float64(l.options.Sums) || quarter > coded.QuarterMax {
		return
	}
	bits := slots * float64(width)
	work := l.work * (2*t.keys*invertibleNs + slots*slotNs)
	again := failure * (2*l.message + 2*bits + shapeBits + work + t.overhead)
	l.answered(t, Move{Kind: Invertible, Shape: Shape{int(groups), width, int(quarter)}}, bits, work+again)
}
