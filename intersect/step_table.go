package intersect

import (
	"github.com/setmeet/setmeet/intersect/internal/codes/table"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// A table is a filter that lists the cells which its sender's candidates occupy. Hits
// answer it with a filter of their own: which of those cells the receiver occupies too.

// isUnfiltered tells whether an ordered table may be sent. Its cells follow the ids and not
// a fresh hash, so it would say little about candidates that have passed a filter already.
func (m *machine) isUnfiltered() bool { return !m.filtered }

func (m *machine) awaitsHits() bool { return m.sentTable != nil }

func (m *machine) sendTable(move plan.Move) {
	m.settle()
	layout := table.Layout{Cells: table.CellsFor(m.scope.Len(), move.Bits), Seed: m.seed(), Ordered: move.Kind == plan.OrderedTable}
	m.sentTable = table.Write(m.out, m.scope, layout)
	if layout.Ordered {
		m.belief.Ordered(float64(layout.Cells))
	}
	m.sent.passRate = m.sentTable.PassRate()
	m.sent.hitRate = m.sentTable.HitRate(m.belief.Count(1 - m.side))
}

func (m *machine) receiveTable() {
	m.settle()
	before := m.scope.Len()
	received, passed := table.Read(m.in, m.scope, m.seed(), m.received.has(stepOrderedTable), filterMax(m.set.Len()))
	if received.Ordered {
		m.belief.Ordered(float64(received.Cells))
	}
	m.receivedTable = received
	m.received.hitRate = received.HitRate(before)
	m.applyFilter(passed, before, received.PassRate())
}

func (m *machine) sendHits(plan.Move) {
	m.receivedTable.WriteHits(m.out)
	m.sent.passRate = m.received.hitRate
}

func (m *machine) receiveHits() {
	before := m.scope.Len()
	passed := m.sentTable.ReadHits(m.in)
	m.sentTable = nil
	m.applyFilter(passed, before, m.sent.hitRate)
}
