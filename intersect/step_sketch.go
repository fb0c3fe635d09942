package intersect

import (
	"math"

	"github.com/setmeet/setmeet/intersect/internal/codes/sketch"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// A sketch finds the few cells in which the two sides differ. Its receiver asks for more
// syndromes until enough groups have decoded, and then points at those cells. The
// candidates in them become the focus. A sketch drops nothing, so a wrong one only costs bytes.

// outsideScale makes a whole number of an expected count that may be tiny.
const outsideScale = 256

func (m *machine) isUnfocused() bool { return !m.focused }

func (m *machine) sendSketch(move plan.Move) {
	shape := move.Shape
	m.out.Int(shape.Groups)
	m.out.Int(shape.Width)
	m.out.Int(shape.Depth)
	m.syndromes -= shape.Groups * shape.Depth
	m.sketch = sketch.New(shape.Groups, shape.Width, m.seed())
	m.flushEarly()
	m.sketch.WriteSyndromes(m.out, m.scope, shape.Depth)
}

func (m *machine) receiveSketch() {
	groups := m.in.Int("a sketch's groups", 1, m.syndromes)
	width := m.in.Int("a sketch's width", sketch.MinWidth, sketch.MaxWidth)
	m.sketch = sketch.New(groups, width, m.seed())
	m.sketch.ReadSyndromes(m.in, m.scope, m.receiveDepth())
}

// answerSketch asks for more syndromes, or points at the cells decoded so far.
func (m *machine) answerSketch() {
	more, strangers := m.deepen(&m.belief, &m.prices, m.sketch, m.syndromes)
	if more > 0 && !m.overdue() {
		m.sendMore(more)
	} else {
		m.sendPointers(strangers)
	}
}

func (m *machine) sendMore(more int) {
	m.sendCounts()
	m.begin(stepMore)
	m.sketch.WriteOpen(m.out)
	m.out.Int(more)
	m.sent.more = more
	m.syndromes -= more * m.sketch.Open()
}

func (m *machine) receiveMore() {
	m.sketch.ReadOpen(m.in)
	m.received.more = m.receiveDepth()
}

func (m *machine) sendSyndromes() {
	m.sendCounts()
	m.begin(stepSyndromes)
	m.flushEarly()
	m.sketch.WriteSyndromes(m.out, m.scope, m.received.more)
}

func (m *machine) receiveSyndromes() { m.sketch.ReadSyndromes(m.in, m.scope, m.sent.more) }

// receiveDepth reads how many syndromes each open group gets, and takes them from the
// session's budget.
func (m *machine) receiveDepth() int {
	open := m.sketch.Open()
	if open == 0 {
		m.in.Reject("a request for syndromes with no open group")
		return 0
	}
	depth := m.in.Int("a count of syndromes", 1, min(sketch.MaxSyndromes-m.sketch.Depth(), m.syndromes/open))
	m.syndromes -= depth * open
	return depth
}

// sendPointers is given the number of differences that are expected outside the decoded cells.
func (m *machine) sendPointers(strangers float64) {
	odd := m.sketch.Odd()
	outside := int(min(math.Round(strangers*outsideScale), MaxLen))
	cells := m.sketch.Layout().Cells
	m.narrow(odd, outside)
	m.sendCounts()
	m.begin(stepPointers)
	m.out.Subset(odd, cells)
	m.out.Int(outside)
	m.sendMove()
}

func (m *machine) receivePointers() {
	odd := m.in.Subset("a count of pointers", m.sketch.Layout().Cells, filterMax(m.set.Len()))
	outside := m.in.Int("an estimate", 0, MaxLen)
	m.narrow(odd, outside)
	m.belief.Recount(1-m.side, m.peer.inScope)
}

// narrow sets aside the candidates that lie outside the given cells.
func (m *machine) narrow(odd []uint64, outside int) {
	layout := m.sketch.Layout()
	m.sketch = nil
	m.focused = true
	m.wide = m.scope
	m.focus = layout.Select(odd, m.scope)
	m.scope = m.focus
	m.belief.Narrow(m.side, m.scope.Len(), len(odd), float64(outside)/outsideScale)
}
