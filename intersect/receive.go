package intersect

import (
	"math"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/intersect/internal/codes/ribbon"
	"github.com/setmeet/setmeet/intersect/internal/codes/sketch"
	"github.com/setmeet/setmeet/intersect/internal/codes/table"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// receiveTurn reads the peer's counts and applies its steps.
func (m *machine) receiveTurn() {
	m.heard, m.heardTable = message{}, nil
	inScope := m.in.Int("a count of candidates", 0, m.peer.count)
	aside := m.in.Int("a count set aside", 0, m.peer.count-inScope)
	if m.in.Err() != nil {
		return
	}
	if m.sent.has(stepPointers) && !m.sent.has(stepDigest) {
		m.belief.Recount(1-m.side, m.peer.count-aside)
	}
	if m.sent.has(anyFilter) {
		m.belief.Dropped(1-m.side, m.peer.count-inScope-aside, m.sent.passRate)
	}
	m.peer.before, m.peer.count = m.peer.count, inScope+aside
	if m.sent.has(stepDigest) {
		m.endPass()
	}

	for allowed := m.firstSteps(); m.in.More(); {
		tag := m.in.Int("a step", 0, len(stepNames)-1)
		s := step(1) << tag
		if allowed&s == 0 {
			m.in.Reject("step %d where it has no place", tag)
		}
		if s&(anyFilter|stepSketch) != 0 {
			if name := m.in.Int("a scope", 0, math.MaxInt32); name != m.scopeName() {
				m.in.Reject("a step for scope %d while this side is in scope %d", name, m.scopeName())
			}
		}
		if m.in.Err() != nil {
			return
		}
		m.heard.steps |= s
		m.receiveStep(s, inScope)
		allowed = m.stepsAfter(s)
	}
	if required := m.requiredSteps(); required != 0 && !m.heard.has(required) {
		m.in.Reject("a message without the step that was due")
	}

	switch {
	case m.in.Err() != nil || m.proven:
	case m.count() == 0 || m.peer.count == 0:
		m.proveEmpty()
	case m.heard.has(stepDigest):
		m.endPass()
	}
}

// requiredSteps returns the steps of which the peer's message must hold one, if
// it has no free choice.
func (m *machine) requiredSteps() step {
	switch {
	case m.options.Method == Naive && m.messages == 1:
		return stepElements
	case m.side == plan.Client && m.sent.has(stepElements):
		return stepDigest
	case m.sent.has(stepElements | stepDone):
		return stepDone
	case m.options.Method == Paper && m.side == plan.Client:
		return stepBits
	case m.options.Method == Paper:
		return stepBits | stepElements | stepStop | stepDone
	case m.sent.has(stepMore):
		return stepSyndromes
	case m.sent.has(stepSketch | stepSyndromes):
		return stepMore | stepPointers
	case m.heard.has(stepElements):
		return stepDone
	}
	return 0
}

// firstSteps returns the steps that the peer's message may begin with.
func (m *machine) firstSteps() step {
	done := stepDone
	if m.side == plan.Client && m.restIsDue() {
		done = stepElements
	}
	switch required := m.requiredSteps(); required {
	case 0:
	case stepDigest:
		return stepElements
	case stepDone:
		return done
	default:
		return required
	}
	allowed := m.freeFilters() | stepDigest | done
	if m.sentTable != nil {
		allowed |= stepHits
	}
	if !m.focused {
		allowed |= stepSketch
	}
	return allowed
}

func (m *machine) freeFilters() step {
	if m.filtered {
		return stepTable | stepRibbon
	}
	return stepTable | stepRibbon | stepOrderedTable
}

func (m *machine) stepsAfter(s step) step {
	switch {
	case s == stepPointers:
		return m.freeFilters() | stepDigest
	case s&anyFilter != 0:
		return stepDigest
	case s == stepElements && m.side == plan.Client:
		return m.requiredSteps()
	}
	return 0
}

func (m *machine) receiveStep(s step, inScope int) {
	switch s {
	case stepSketch:
		m.receiveSketch()
	case stepMore:
		m.sketch.ReadOpen(m.in)
		m.heard.more = m.receiveDepth()
	case stepSyndromes:
		m.sketch.ReadSyndromes(m.in, m.scope, m.sent.more)
	case stepPointers:
		odd := m.in.Subset("a count of pointers", m.sketch.Layout().Cells, filterMax(m.set.Len()))
		m.narrow(odd, m.in.Int("an estimate", 0, MaxLen))
		m.belief.Recount(1-m.side, inScope)
	case stepElements:
		m.receiveElements()
	case stepDigest:
		if m.count() == m.peer.count {
			mine := m.digest() // while the peer works out its own
			m.proven = mine == m.receiveDigest()
		} else {
			m.receiveDigest()
		}
		if m.options.Method != Auto && !m.proven {
			m.in.Reject("a digest that does not match its elements")
		}
	case stepDone:
		m.receiveDone()
	case stepBits:
		m.receiveBits()
	case stepStop:
		m.receiveStop()
	default:
		m.receiveFilter(s)
	}
}

// receiveFilter drops the candidates in scope that the filter rejects. A filter
// never rejects a member, so every common element survives.
func (m *machine) receiveFilter(s step) {
	var passed ids.View
	var rate float64
	before, most := m.scope.Len(), filterMax(m.set.Len())
	switch s {
	case stepRibbon:
		filter := ribbon.Read(m.in, m.seed(), most)
		if m.in.Err() != nil {
			return
		}
		// Ribbons come in long runs, which would leave a copy of the scope each. Only a focus has another owner.
		if rate = filter.PassRate(); m.focused {
			passed = m.scope.Marked(filter.Test(m.scope))
		} else {
			passed = m.scope.Shrunk(filter.Test(m.scope))
		}
	case stepHits:
		passed, rate = m.sentTable.ReadHits(m.in), m.sent.hitRate
		m.sentTable = nil
	default:
		m.heardTable, passed = table.Read(m.in, m.scope, m.seed(), s == stepOrderedTable, most)
		m.heard.hitRate, rate = m.heardTable.HitRate(before), m.heardTable.PassRate()
	}
	m.scope, m.filtered = passed, true
	m.belief.Dropped(m.side, before-passed.Len(), rate)
}

func (m *machine) receiveSketch() {
	groups := m.in.Int("a sketch's groups", 1, m.syndromes)
	width := m.in.Int("a sketch's width", sketch.MinWidth, sketch.MaxWidth)
	m.sketch = sketch.New(groups, width, m.seed())
	m.sketch.ReadSyndromes(m.in, m.scope, m.receiveDepth())
}

// receiveDepth reads how many syndromes each open group gets, and charges them
// to the session's budget.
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

// receiveDone takes the peer's word only where this side gave it a proof to
// check, or where the peer has nothing left.
func (m *machine) receiveDone() {
	offered := m.sent.has(stepDigest|stepDone) || m.messages == 1 // the hello has a digest
	switch {
	case m.peer.count == 0:
		m.proveEmpty()
	case offered && m.peer.count == m.count():
		m.proven = true
	default:
		m.in.Reject("done with %d candidates, and nothing has proven them", m.peer.count)
	}
	m.finished = m.side == plan.Client || !m.restIsDue()
}

// proveEmpty applies the strongest filter, a side with no candidates.
func (m *machine) proveEmpty() {
	m.reset(ids.View{})
	m.proven = true
}
