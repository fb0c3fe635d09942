package intersect

import (
	"math"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// A turn is every message after the hello: the sender's counts of candidates, and then its steps.

// sendTurn writes this side's turn.
func (m *machine) sendTurn() error {
	m.sent = message{}
	m.sentTable = nil
	switch {
	case m.options.Method == Naive && m.messages == 1:
		m.sendCounts()
		return m.sendElements(m.scope, false)
	case m.side == plan.Server && m.received.has(stepElements):
		return m.answerElements()
	case m.side == plan.Server && m.received.has(stepBits):
		m.answerBits()
		return nil
	case m.proven:
		return m.sendDone()
	case m.options.Method == Paper:
		return m.sendPaperTurn()
	}
	for i := range stepRules {
		if rule := &stepRules[i]; rule.answer != nil && m.received.has(rule.step) {
			rule.answer(m)
			return nil
		}
	}
	m.sendCounts()
	m.sendMove()
	return nil
}

func (m *machine) sendCounts() {
	m.out.Int(m.count())
	m.out.Int(0) // Only the answer to a sketch sets any aside.
}

// begin writes what comes before a step's own fields.
func (m *machine) begin(s step) {
	m.sent.steps |= s
	m.out.Int(s.tag())
	if stepRules[s.tag()].scoped {
		m.out.Int(m.scopeName())
	}
}

// flushEarly sends the message so far, where that lets the peer do its half of a
// long sum while this side does its own. It costs a packet of the window.
func (m *machine) flushEarly() {
	if m.prices.RepaysPacket(m.count()) {
		m.out.Flush()
	}
}

// scopeName names the pass, as the filters and sketches in it begin.
func (m *machine) scopeName() int { return 2 * m.pass }

// overdue reports whether the session is halfway to its limits. From then on, this side
// ignores its estimates and sends filters that are wide enough to finish.
func (m *machine) overdue() bool { return m.pass >= passesMax/2 || m.messages >= messagesMax/2 }

// sendMove writes the steps that the planner chooses.
func (m *machine) sendMove() {
	var move plan.Move
	if m.overdue() {
		move = plan.Finish(m.count(), m.peer.count, m.legalMoves())
	} else {
		move = m.choose(&m.belief, &m.prices, m.legalMoves())
	}
	for i := range stepRules {
		if rule := &stepRules[i]; rule.send != nil && rule.move == move.Kind {
			m.begin(rule.step)
			rule.send(m, move)
		}
	}
	m.filtered = m.filtered || m.sent.has(anyFilter)
	m.receivedTable = nil
	if move.Digest {
		m.sendDigest()
	}
}

// legalMoves tells the planner what it may choose from.
func (m *machine) legalMoves() plan.Options {
	options := plan.Options{
		Side:      m.side,
		Windows:   m.windows,
		FilterMax: m.bySide(filterMax(m.peer.size), filterMax(m.set.Len())),
		Missed:    m.sent.missed,
		Opening:   m.messages == 1,
		Alone:     m.peerInsists(),
		Ordered:   !m.filtered,
		Yield:     m.received.steps != 0 || m.messages == 1,
	}
	if m.coding.mayCode(m.count(), m.peer.size) {
		options.Sums = m.coding.sums
	}
	if m.receivedTable != nil {
		options.TableCells = m.receivedTable.Count
		options.TableHits = m.receivedTable.Hits.Count()
		options.HitRate = m.received.hitRate
	}
	return options
}

// receiveTurn reads the peer's turn and applies its steps.
func (m *machine) receiveTurn() {
	m.received = message{}
	m.receivedTable = nil
	m.receiveCounts()
	if m.in.Err() != nil {
		return
	}
	m.receiveSteps()
	switch {
	case m.in.Err() != nil || m.proven:
	case m.count() == 0 || m.peer.count == 0:
		m.proveEmpty()
	case m.received.has(stepDigest):
		m.endPass()
	}
}

// receiveCounts learns from them what this side's last message did.
func (m *machine) receiveCounts() {
	inScope := m.in.Int("a count of candidates", 0, m.peer.count)
	aside := m.in.Int("a count set aside", 0, m.peer.count-inScope)
	if m.in.Err() != nil {
		return
	}
	m.peer.before = m.peer.count
	m.peer.count = inScope + aside
	// The belief has already allowed for this side's misses.
	m.peer.dropped = max(0, m.belief.Count(1-m.side)-m.peer.count)
	if m.sent.has(anyFilter) {
		m.belief.Dropped(1-m.side, m.peer.dropped, m.sent.passRate)
	}
	m.belief.Recount(1-m.side, m.peer.count)
	if m.sent.has(stepDigest) {
		m.endPass()
	}
}

// receiveSteps holds the peer to the grammar in stepRules.
func (m *machine) receiveSteps() {
	due := m.dueSteps()
	incomplete := due != 0
	var previous step
	for m.in.More() {
		tag := m.in.Int("a step", 0, len(stepRules)-1)
		rule := &stepRules[tag]
		if !m.allows(rule, previous, due) {
			m.in.Reject("step %d where it has no place", tag)
		}
		if rule.scoped {
			if name := m.in.Int("a scope", 0, math.MaxInt32); name != m.scopeName() {
				m.in.Reject("a step for scope %d while this side is in scope %d", name, m.scopeName())
			}
		}
		if m.in.Err() != nil {
			return
		}
		if previous == 0 && rule.step&(stepMore|stepMisses) == 0 {
			m.forgetCoded()
		}
		m.received.steps |= rule.step
		rule.receive(m)
		previous = rule.step
		incomplete = rule.needsNext.holds(m)
	}
	if previous == 0 {
		m.forgetCoded()
	}
	if incomplete {
		m.in.Reject("a message without the step that was due")
	}
}

// applyFilter keeps the candidates that have passed a filter. A filter never
// rejects a member, so every common element survives. It passes others at the given rate.
func (m *machine) applyFilter(passed ids.View, before int, rate float64) {
	m.scope = passed
	m.filtered = true
	m.belief.Dropped(m.side, before-passed.Len(), rate)
}
