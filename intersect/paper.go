package intersect

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/setmeet/setmeet/internal/stoprule"
	"github.com/setmeet/setmeet/intersect/internal/codes/bittable"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// Stop is one of the paper's three ways to end.
type Stop int

const (
	// Cost goes on while a round is expected to save more than it costs, and then
	// exchanges the candidates. It is exact. Both sides must set Options.Elements.
	Cost Stop = iota
	// Stable ends when nothing has changed for Q rounds. Strangers may remain.
	Stable
	// Disjoint ends after C·log₂log₂ n rounds. It tells only whether Common is
	// zero, and may be wrong that it is not.
	Disjoint
)

// PaperOptions adjust the Paper method. A zero field has its default.
type PaperOptions struct {
	Stop Stop

	// The cost rule's prices, in bits: of hashing a candidate, of a round, and of
	// sending an element. The first two follow from the link and the tables, and
	// Gamma is that of a 32-byte element.
	Alpha, Beta, Gamma float64

	Q int     // up to 50; 10
	C float64 // from 1 to 20; 3

	// TableSize is N as a multiple of n + m, from ¼ to 16; 1.
	TableSize float64
	// Shrink takes n and m to be the candidates left. Disjoint sets then cost O(n)
	// bits, but O(log n) rounds.
	Shrink bool
}

const (
	tableSizeMin = 0.25
	// shrunkMin keeps a table from becoming too small to drop anything.
	shrunkMin = 64
	// paperRoundsMax leaves the messages that end a session.
	paperRoundsMax = messagesMax/2 - 4
)

// Check reports options that are out of range or contradict each other.
func (o PaperOptions) Check() error {
	within := func(value, least, most float64) bool { return value == 0 || least <= value && value <= most }
	switch {
	case o.Stop < Cost || o.Stop > Disjoint:
		return fmt.Errorf("there is no stopping rule %d", o.Stop)
	case !within(o.Alpha, 0, 1e18) || !within(o.Beta, 0, 1e18) || !within(o.Gamma, 0, 1e18):
		return errors.New("alpha, beta and gamma are numbers of bits, up to 1e18")
	case !within(float64(o.Q), 1, 50):
		return errors.New("the stable rule's q must be from 1 to 50")
	case !within(o.C, 1, 20):
		return errors.New("the disjoint rule's c must be from 1 to 20")
	case !within(o.TableSize, tableSizeMin, 16):
		return errors.New("the table size must be from 0.25 to 16 times the keys")
	case o.Shrink && o.Stop == Disjoint:
		return errors.New("shrinking tables take more rounds than the disjoint rule gives them")
	}
	return nil
}

// SendsElements reports whether a session with these options may send this
// side's elements, and so needs Options.Elements on both sides.
func (o *Options) SendsElements() bool {
	return o.Method == Naive || o.Method == Paper && o.Paper.Stop == Cost
}

// sendPaperTurn is the client's turn. It is the paper's M₁, which draws each
// round's function, and it decides when to stop.
func (m *machine) sendPaperTurn() error {
	o, x, y := &m.options.Paper, m.count(), m.peer.count
	keys := float64(m.set.Len()) + float64(m.peer.size)
	if o.Shrink {
		keys = min(keys, max(float64(x)+float64(y), shrunkMin/cmp.Or(o.TableSize, 1)))
	}
	n := min(math.Ceil(cmp.Or(o.TableSize, 1)*keys), bittable.MaxCells)
	m.history = append(m.history, stoprule.Round{X: float64(x), Y: float64(y), N: n})

	more := m.history.Rounds() < paperRoundsMax
	switch o.Stop {
	case Cost:
		alpha, beta := m.prices.PaperRound(n)
		more = more && m.history.RoundPays(stoprule.Costs{Alpha: cmp.Or(o.Alpha, alpha), Beta: cmp.Or(o.Beta, beta), Gamma: cmp.Or(o.Gamma, 8*33)})
	case Stable:
		more = more && !m.history.Stable(cmp.Or(o.Q, 10))
	case Disjoint:
		more = more && m.history.Rounds() < stoprule.DisjointRounds(cmp.Or(o.C, 3), max(m.set.Len(), m.peer.size))
	}

	m.sendCounts()
	switch {
	case more:
		f := bittable.Draw(m.seed(), uint64(n))
		m.bits = bittable.Build(m.scope, f)
		m.begin(stepBits)
		f.Write(m.out)
		m.bits.Write(m.out)
	case o.Stop == Cost:
		return m.sendElements(m.scope, false)
	default:
		m.begin(stepStop)
		m.finished = true // the one way to end without proof
	}
	return nil
}

// receiveBits drops the candidates that the peer's table rules out. The server's
// own table is of those it had before, as if the two had crossed.
func (m *machine) receiveBits() {
	var f bittable.Function
	if m.side == plan.Server {
		// With this least size, the work is in proportion to the bytes received.
		f = bittable.Read(m.in, uint64(tableSizeMin*float64(m.count())))
	} else {
		f.Cells = m.bits.Size()
	}
	theirs := m.in.Append(nil, bittable.Bytes(f.Cells))
	if m.in.Err() != nil {
		return
	}
	if m.side == plan.Server {
		m.history = append(m.history, stoprule.Round{X: float64(m.count()), Y: float64(m.peer.count), N: float64(f.Cells)})
		m.bits = bittable.Build(m.scope, f)
	}
	m.scope = m.bits.Eliminate(theirs)
}

func (m *machine) receiveStop() {
	if m.restIsDue() {
		m.in.Reject("a stop, though it asked for the rest")
	}
	m.history = append(m.history, stoprule.Round{X: float64(m.count()), Y: float64(m.peer.count)})
	m.finished = true
}

// doubt is the chance that the result is wrong.
func (m *machine) doubt() float64 {
	if m.proven {
		return 0
	}
	stranger, disjoint := m.history.Doubts()
	if m.side == plan.Client && m.options.Paper.Stop == Disjoint {
		return disjoint
	}
	return stranger
}
