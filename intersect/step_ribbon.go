package intersect

import (
	"github.com/setmeet/setmeet/intersect/internal/codes/ribbon"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// A ribbon is a filter that takes fewer bits than a table, and more time to build.

func (m *machine) sendRibbon(move plan.Move) {
	m.settle()
	filter := ribbon.Build(m.scope, move.Bits, m.seed())
	filter.Write(m.out)
	m.sent.passRate = filter.PassRate()
}

func (m *machine) receiveRibbon() {
	filter := ribbon.Read(m.in, m.seed(), filterMax(m.set.Len()))
	if m.in.Err() != nil {
		return
	}
	m.settle()
	before := m.scope.Len()
	// Ribbons come in long runs, which would leave a copy of the scope each. So the scope shrinks in place.
	m.applyFilter(m.scope.Shrunk(filter.Test(m.scope)), before, filter.PassRate())
}
