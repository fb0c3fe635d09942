package intersect

import (
	"math/bits"

	"github.com/setmeet/setmeet/intersect/internal/codes/bch"
	"github.com/setmeet/setmeet/intersect/internal/codes/coded"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// A coded table is a table that its receiver works out from its own, and from a code of the size of their
// difference. Once it matches its sender's hash it is a filter, and misses answer it with a filter of
// their own. If it does not decode, or decodes wrongly, nothing is dropped and the turn is free.

// codedTablesMax bounds those of a session, since each makes its receiver read all its candidates.
const codedTablesMax = 24

// coding is what a machine holds for coded tables.
type coding struct {
	known  bool // both sides know these steps
	tables int  // how many have crossed
	sums   int  // how many syndromes and slots the session may still exchange
	// sketches counts those that this side has declined.
	sketches int

	sent      *coded.Table     // this side's, while misses may answer it
	proven    *coded.Table     // the peer's, while it is owed misses
	syndromes *coded.Syndromes // of the latest table in either direction, if that is its code
	// undecoded is about how many cells differ in the table that was sent, should it not decode.
	undecoded float64
}

// mayCode tells whether a side with so many candidates may send a coded table to a set of that size.
func (c *coding) mayCode(count, receiverSize int) bool {
	return c.known && c.tables < codedTablesMax && count <= filterMax(receiverSize)
}

func (m *machine) codedOpens() bool { return m.coding.mayCode(m.peer.count, m.set.Len()) }

func (m *machine) codedFollows(previous step) bool { return previous == stepMisses && m.codedOpens() }

func (m *machine) awaitsMisses() bool { return m.coding.sent != nil }

func (m *machine) members() coded.Members { return coded.Members{All: m.scope, Dropped: m.dropped} }

// sendShape writes what both codes begin with, and counts their sums against the session's budget.
func (m *machine) sendShape(shape plan.Shape, sums int) {
	m.out.Int(shape.Groups)
	m.out.Int(shape.Width)
	m.out.Int(shape.Depth)
	m.coding.tables++
	m.coding.sums -= sums
	m.flushEarly()
}

func (m *machine) sendCoded(move plan.Move) {
	shape := move.Shape
	m.sendShape(shape, shape.Groups*shape.Depth)
	table := coded.NewSyndromes(m.members(), m.count(), shape.Groups, shape.Width)
	table.Write(m.out, shape.Depth)
	table.WriteHash(m.out)
	m.coding.syndromes = table
	m.coding.sent = &table.Table
	m.coding.undecoded = float64(shape.Groups * shape.Depth)
}

func (m *machine) receiveCoded() {
	groups := m.in.Int("a coded table's groups", 1, m.coding.sums)
	width := m.in.Int("a coded table's width", bch.MinWidth, bch.MaxWidth)
	if !bch.HasWidth(width) {
		m.in.Reject("a coded table's width of %d, which no field has", width)
	}
	if m.in.Err() != nil {
		return
	}
	m.coding.tables++
	table := coded.NewSyndromes(m.members(), m.peer.count, groups, width)
	m.coding.syndromes = table
	table.Read(m.in, m.receiveDepth())
	table.ReadHash(m.in)
	m.proveSyndromes()
}

// receiveDepth reads how many syndromes each open group gets, and takes them from the session's budget.
func (m *machine) receiveDepth() int {
	table := m.coding.syndromes
	open := table.Open()
	if open == 0 {
		m.in.Reject("a request for syndromes with no open group")
		return 0
	}
	depth := m.in.Int("a count of syndromes", 1, min(bch.MaxDepth(table.Width())-table.Depth(), m.coding.sums/open))
	m.coding.sums -= depth * open
	return depth
}

func (m *machine) sendMore(more int) {
	m.begin(stepMore)
	m.coding.syndromes.WriteOpen(m.out)
	m.out.Int(more)
	m.sent.more = more
	m.coding.sums -= more * m.coding.syndromes.Open()
}

func (m *machine) receiveMore() {
	table := m.coding.syndromes
	table.ReadOpen(m.in)
	m.received.more = m.receiveDepth()
	m.coding.undecoded = max(m.coding.undecoded, float64(table.Open()*(table.Depth()+m.received.more)))
}

func (m *machine) sendSyndromes() {
	m.sendCounts()
	m.begin(stepSyndromes)
	m.flushEarly()
	m.coding.syndromes.Write(m.out, m.received.more)
}

func (m *machine) receiveSyndromes() {
	m.coding.syndromes.Read(m.in, m.sent.more)
	m.proveSyndromes()
}

func (m *machine) proveSyndromes() {
	if table := m.coding.syndromes; table.Open() == 0 {
		m.prove(&table.Table)
	}
}

// answerSyndromes asks for more while groups are open, unless it is cheaper to give the table up.
func (m *machine) answerSyndromes() {
	table := m.coding.syndromes
	if table.Open() > 0 {
		more, difference := m.deepen(&m.belief, &m.prices, table, m.coding.sums)
		if more > 0 && !m.overdue() {
			m.sendCounts()
			m.sendMore(more)
			return
		}
		m.belief.Undecoded(difference, float64(table.Cells()))
	}
	m.answerCoded()
}

func (m *machine) sendInvertible(move plan.Move) {
	shape := move.Shape
	m.sendShape(shape, shape.Groups*shape.Depth*coded.Quarters)
	table := coded.NewInvertible(m.members(), m.count(), shape.Groups, shape.Width, shape.Depth, m.seed())
	table.Write(m.out)
	// The slots can travel, and be decoded, while this side hashes its table.
	m.flushEarly()
	table.WriteHash(m.out)
	m.coding.sent = &table.Table
	m.coding.undecoded = float64(shape.Groups * shape.Depth * coded.Quarters)
}

func (m *machine) receiveInvertible() {
	quarters := m.coding.sums / coded.Quarters
	groups := m.in.Int("an invertible table's groups", 1, quarters)
	width := m.in.Int("an invertible table's width", 1, coded.WidthMax-bits.Len(uint(groups-1)))
	quarter := m.in.Int("a count of slots", 1, min(coded.QuarterMax, quarters/groups))
	if m.in.Err() != nil {
		return
	}
	m.coding.tables++
	m.coding.sums -= groups * quarter * coded.Quarters
	table := coded.NewInvertible(m.members(), m.peer.count, groups, width, quarter, m.seed())
	decoded := table.Read(m.in)
	table.ReadHash(m.in)
	if decoded {
		m.prove(&table.Table)
	} else {
		m.belief.Undecoded(table.Estimate(), float64(table.Cells()))
	}
}

// prove applies a decoded table as a filter, if it is really the peer's.
func (m *machine) prove(table *coded.Table) {
	if m.in.Err() != nil {
		return
	}
	passed, ok := table.Prove()
	if !ok {
		m.belief.Undecoded(float64(table.Found()), float64(table.Cells()))
		return
	}
	m.coding.proven = table
	m.applyCoded(table, passed, table.Missed())
}

// applyCoded keeps the candidates that have passed a coded table or its misses, which
// also showed so many of the peer's strangers.
func (m *machine) applyCoded(table *coded.Table, passed coded.Members, theirs int) {
	mine := m.count() - passed.Len()
	m.dropped = passed.Dropped
	m.filtered = true
	// Misses that have yet to be sent have not lowered the peer's count.
	theirCount := m.peer.count
	if m.coding.proven != nil {
		theirCount = max(0, theirCount-theirs)
	}
	m.belief.Shown(m.bySide(m.count(), theirCount), m.bySide(mine, theirs), float64(table.Cells()))
}

// answerCoded writes a free turn, which begins with the misses if the peer's table was proven.
func (m *machine) answerCoded() {
	m.sendCounts()
	if table := m.coding.proven; table != nil {
		m.begin(stepMisses)
		table.WriteMisses(m.out)
		m.sent.missed = table.Missed()
	}
	m.coding.proven = nil
	m.coding.syndromes = nil
	m.sendMove()
}

func (m *machine) receiveMisses() {
	table := m.coding.sent
	m.coding.sent = nil
	m.coding.syndromes = nil
	m.applyCoded(table, table.ReadMisses(m.in), m.peer.dropped)
}

// forgetCoded learns that the peer has given up this side's coded table, if there is one.
func (m *machine) forgetCoded() {
	if table := m.coding.sent; table != nil {
		m.belief.Undecoded(m.coding.undecoded, float64(table.Cells()))
		m.coding.sent = nil
		m.coding.syndromes = nil
	}
}
