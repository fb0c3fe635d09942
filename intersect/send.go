package intersect

import (
	"math"
	"math/bits"

	"github.com/setmeet/setmeet/intersect/internal/codes/ribbon"
	"github.com/setmeet/setmeet/intersect/internal/codes/sketch"
	"github.com/setmeet/setmeet/intersect/internal/codes/table"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// outsideScale makes a whole number of an expected count that may be tiny.
const outsideScale = 256

// sendTurn writes this side's counts and its steps.
func (m *machine) sendTurn() error {
	m.sent, m.sentTable = message{}, nil
	switch {
	case m.options.Method == Naive && m.messages == 1:
		m.sendCounts()
		return m.sendElements(m.scope, false)
	case m.side == plan.Server && m.heard.has(stepElements):
		m.sendCounts()
		if err := m.sendElements(m.unmatched, false); err != nil {
			return err
		}
		m.sendDigest()
	case m.side == plan.Server && m.heard.has(stepBits):
		m.sendCounts()
		m.begin(stepBits)
		m.bits.Write(m.out)
	case m.proven:
		return m.sendDone()
	case m.options.Method == Paper:
		return m.sendPaperTurn()
	case m.heard.has(stepMore):
		m.sendCounts()
		m.begin(stepSyndromes)
		m.forewarn()
		m.sketch.WriteSyndromes(m.out, m.scope, m.heard.more)
	case m.sketch != nil:
		m.answerSketch()
	default:
		m.sendCounts()
		m.sendMove()
	}
	return nil
}

func (m *machine) sendCounts() {
	m.out.Int(m.scope.Len())
	m.out.Int(m.aside())
}

func (m *machine) begin(s step) {
	m.sent.steps |= s
	m.out.Int(bits.TrailingZeros(uint(s)))
	if s&(anyFilter|stepSketch) != 0 {
		m.out.Int(m.scopeName())
	}
}

// forewarn sends the message so far, where that lets the peer do its half of a
// long sum while this side does its own. It costs a frame's header.
func (m *machine) forewarn() {
	if m.prices.ValuesTime() && m.count() >= 1<<15 {
		m.out.Flush()
	}
}

// scopeName names the pass, and whether a step covers the focus or all candidates.
func (m *machine) scopeName() int {
	if m.focused {
		return 2*m.pass + 1
	}
	return 2 * m.pass
}

// overdue reports whether estimates have had their chance.
func (m *machine) overdue() bool { return m.pass >= passesMax/2 || m.messages >= messagesMax/2 }

func (m *machine) sendMove() {
	options := plan.Options{
		Side:      m.side,
		FilterMax: m.bySide(filterMax(m.peer.size), filterMax(m.set.Len())),
		Ordered:   !m.filtered,
		Yield:     m.heard.steps != 0 || m.messages == 1,
	}
	if !m.focused {
		options.Syndromes = m.syndromes
	}
	if t := m.heardTable; t != nil {
		options.TableCells, options.TableHits, options.HitRate = t.Count, t.Hits.Count(), m.heard.hitRate
	}
	var move plan.Move
	if m.overdue() {
		move = plan.Finish(m.scope.Len(), m.peer.count, options)
	} else {
		move = m.choose(&m.belief, &m.prices, options)
	}

	switch move.Kind {
	case plan.Nothing:
	case plan.Table:
		m.sendTable(stepTable, move.Bits)
	case plan.OrderedTable:
		m.sendTable(stepOrderedTable, move.Bits)
	case plan.Ribbon:
		m.begin(stepRibbon)
		filter := ribbon.Build(m.scope, move.Bits, m.seed())
		filter.Write(m.out)
		m.sent.passRate = filter.PassRate()
	case plan.Hits:
		m.begin(stepHits)
		m.heardTable.WriteHits(m.out)
		m.sent.passRate = m.heard.hitRate
	case plan.Sketch:
		m.sendSketch(move.Shape)
	}
	m.filtered = m.filtered || m.sent.has(anyFilter)
	m.heardTable = nil
	if move.Digest {
		m.sendDigest()
	}
}

func (m *machine) sendTable(s step, r int) {
	m.begin(s)
	layout := table.Layout{Cells: table.CellsFor(m.scope.Len(), r), Seed: m.seed(), Ordered: s == stepOrderedTable}
	m.sentTable = table.Write(m.out, m.scope, layout)
	m.sent.passRate, m.sent.hitRate = m.sentTable.PassRate(), m.sentTable.HitRate(m.belief.Count(1-m.side))
}

func (m *machine) sendSketch(shape plan.Shape) {
	m.begin(stepSketch)
	m.out.Int(shape.Groups)
	m.out.Int(shape.Width)
	m.out.Int(shape.Depth)
	m.syndromes -= shape.Groups * shape.Depth
	m.sketch = sketch.New(shape.Groups, shape.Width, m.seed())
	m.forewarn()
	m.sketch.WriteSyndromes(m.out, m.scope, shape.Depth)
}

// answerSketch asks for more syndromes, or points at the cells decoded so far.
func (m *machine) answerSketch() {
	more, strangers := m.deepen(&m.belief, &m.prices, m.sketch, m.syndromes)
	if more > 0 && !m.overdue() {
		m.sendCounts()
		m.begin(stepMore)
		m.sketch.WriteOpen(m.out)
		m.out.Int(more)
		m.sent.more = more
		m.syndromes -= more * m.sketch.Open()
		return
	}
	odd, outside := m.sketch.Odd(), int(min(math.Round(strangers*outsideScale), MaxLen))
	cells := m.sketch.Layout().Cells
	m.narrow(odd, outside)
	m.sendCounts()
	m.begin(stepPointers)
	m.out.Subset(odd, cells)
	m.out.Int(outside)
	m.sendMove()
}

func (m *machine) sendDigest() {
	m.begin(stepDigest)
	m.forewarn()
	digest := m.digest()
	m.out.Bytes(digest[:])
}

// sendDone ends the session, unless the client has yet to get its elements.
func (m *machine) sendDone() error {
	m.sendCounts()
	if m.side == plan.Server && m.restIsDue() {
		if err := m.sendElements(m.candidates(), true); err != nil {
			return err
		}
	}
	m.begin(stepDone)
	m.finished = m.side == plan.Server || !m.restIsDue()
	return nil
}

// restIsDue reports whether the session ends with the elements that only the
// server has. The naive method has brought them already.
func (m *machine) restIsDue() bool {
	wanted := m.options.OnlyTheirs != nil || m.side == plan.Server && m.peer.elements
	return wanted && m.options.Method != Naive
}
