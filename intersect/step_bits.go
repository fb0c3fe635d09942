package intersect

import (
	"cmp"
	"math"

	"github.com/setmeet/setmeet/internal/stoprule"
	"github.com/setmeet/setmeet/intersect/internal/codes/bittable"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// In the paper's method, the sides trade plain tables of bits, round after round, until the
// client's stopping rule ends that.

func (m *machine) bitsAreDue() bool {
	return m.options.Method == Paper && !m.sent.has(stepElements|stepDone)
}

func (m *machine) stopIsDue() bool { return m.side == plan.Server && m.bitsAreDue() }

// sendPaperTurn is the client's turn. The client is the paper's M₁, which draws each
// round's function, and it decides when to stop.
func (m *machine) sendPaperTurn() error {
	cells := m.paperTableSize()
	m.noteRound(cells)
	m.sendCounts()
	switch {
	case m.paperGoesOn(cells):
		function := bittable.Draw(m.seed(), uint64(cells))
		m.bits = bittable.Build(m.scope, function)
		m.begin(stepBits)
		function.Write(m.out)
		m.bits.Write(m.out)
	case m.options.Paper.Stop == Cost:
		return m.sendElements(m.scope, false)
	default:
		m.begin(stepStop)
		m.finished = true // This is the one way to end without proof.
	}
	return nil
}

func (m *machine) paperTableSize() float64 {
	multiple := cmp.Or(m.options.Paper.TableSize, 1)
	elements := float64(m.set.Len()) + float64(m.peer.size)
	if m.options.Paper.Shrink {
		candidates := float64(m.count()) + float64(m.peer.count)
		elements = min(elements, max(candidates, shrunkMin/multiple))
	}
	return min(math.Ceil(multiple*elements), bittable.MaxCells)
}

// paperGoesOn asks the stopping rule about another round with tables of so many cells.
func (m *machine) paperGoesOn(cells float64) bool {
	o := &m.options.Paper
	switch {
	case m.history.Rounds() >= paperRoundsMax:
		return false
	case o.Stop == Stable:
		return !m.history.Stable(cmp.Or(o.Q, 10))
	case o.Stop == Disjoint:
		return m.history.Rounds() < stoprule.DisjointRounds(cmp.Or(o.C, 3), max(m.set.Len(), m.peer.size))
	}
	const usualElementBits = 8 * 33
	alpha, beta := m.prices.PaperRound(cells)
	return m.history.RoundPays(stoprule.Costs{
		Alpha: cmp.Or(o.Alpha, alpha),
		Beta:  cmp.Or(o.Beta, beta),
		Gamma: cmp.Or(o.Gamma, usualElementBits),
	})
}

func (m *machine) noteRound(cells float64) {
	m.history = append(m.history, stoprule.Round{X: float64(m.count()), Y: float64(m.peer.count), N: cells})
}

// receiveBits drops the candidates that the peer's table rules out. The server's
// own table is of those it had before, as if the two had crossed.
func (m *machine) receiveBits() {
	var function bittable.Function
	if m.side == plan.Server {
		// With this least size, the work is in proportion to the bytes received.
		function = bittable.Read(m.in, uint64(tableSizeMin*float64(m.count())))
	} else {
		function.Cells = m.bits.Size()
	}
	theirs := m.in.Append(nil, bittable.Bytes(function.Cells))
	if m.in.Err() != nil {
		return
	}
	if m.side == plan.Server {
		m.noteRound(float64(function.Cells))
		m.bits = bittable.Build(m.scope, function)
	}
	m.scope = m.bits.Eliminate(theirs)
}

func (m *machine) answerBits() {
	m.sendCounts()
	m.begin(stepBits)
	m.bits.Write(m.out)
}

func (m *machine) receiveStop() {
	if m.restIsWanted() {
		m.in.Reject("a stop, though it asked for the rest")
	}
	m.noteRound(0)
	m.finished = true
}

// doubt is the chance that the result is wrong.
func (m *machine) doubt() float64 {
	if m.proven {
		return 0
	}
	stranger, disjoint := m.history.Doubts()
	if m.isClient() && m.options.Paper.Stop == Disjoint {
		return disjoint
	}
	return stranger
}
