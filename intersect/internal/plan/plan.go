// Package plan chooses a session's next message: the one with the least
// expected bits + β·messages + α·work from here to the end. A message that
// is larger than its side's TCP window also pays for the round trips that it waits.
//
// A stranger is a candidate that the other side lacks.
//
// A plan only steers. Whatever it chooses, the result is exact, and no number
// computed here has to agree between peers.
package plan

import (
	"math"

	"github.com/setmeet/setmeet/intersect/internal/codes/ribbon"
)

// Side is one end of a session.
type Side int

// The client connects, and the server speaks first.
const (
	Client Side = iota
	Server
)

// Kind is the main step of a move.
type Kind int

// The kinds of move.
const (
	Nothing Kind = iota // a bare digest, or else the turn passes
	Table
	OrderedTable
	Ribbon
	Hits
	Coded      // a coded table, as syndromes
	Invertible // a coded table, as an invertible one
)

// A Move is what to send.
type Move struct {
	Kind   Kind
	Bits   int   // A Table or a Ribbon passes one stranger in 2^Bits.
	Shape  Shape // Shape is a coded table's.
	Digest bool  // Digest says that one follows, and ends the pass.
}

// Options are the moves that the protocol allows at this point.
type Options struct {
	Side      Side
	Windows   [2]Window // Windows are what each side has earned.
	FilterMax [2]int    // FilterMax is the most keys that each side may put in a filter.
	Sums      int       // Sums is the most syndromes or slots that a coded table may have, or zero if there may be none.
	Missed    int       // Missed is how many misses the message has begun with.
	Opening   bool      // Opening says that the message is the client's first.
	Ordered   bool      // Ordered allows an ordered table, since no filter has been sent yet.
	Yield     bool      // Yield allows passing the turn, since the peer did not just do so itself.
	Alone     bool      // Alone says that the peer wastes its free turns, so no plan may count on them.
	// These describe the table that the peer just sent, if any: its set cells, how many of them
	// were hit, and the chance that a stranger's was.
	TableCells, TableHits int
	HitRate               float64
}

// Finish returns a move that does not depend on estimates. Two of them in a
// row end a session, but for one time in tens of thousands.
func Finish(mine, theirs int, o Options) Move {
	if mine > o.FilterMax[o.Side] {
		return Move{}
	}
	r := min(int(math.Log2(float64(theirs)+1))+17, ribbon.MaxBits)
	return Move{Kind: Ribbon, Bits: r, Digest: true}
}

// fruitlessMax is how many coded tables may achieve nothing. Their cells have no seed, so ids can be
// chosen against them, and then only filters help.
const fruitlessMax = 3

// Choose returns the cheapest move.
func Choose(b *Belief, p *Prices, o Options) Move {
	if b.fruitless >= fruitlessMax {
		o.Sums = 0
	}
	l := newLattice(b, p, o)
	l.solve()
	var move Move
	if l.best.first > 0 {
		move = l.openings[l.best.first-1]
		move.Digest = l.best.digest
	}
	if o.Alone && !move.Digest && b.Count(o.Side) <= o.FilterMax[o.Side] {
		return decisiveTable(b)
	}
	return move
}

// decisiveTable returns a table that, with its hits, is likely to leave neither side a stranger.
func decisiveTable(b *Belief) Move {
	const spareBits = 5
	d, _ := b.difference()
	return Move{Kind: Table, Bits: int(math.Log2(d)) + spareBits}
}
