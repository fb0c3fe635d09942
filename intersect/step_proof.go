package intersect

import (
	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// A digest offers a proof that the two sides' candidates are the same, and done accepts it.

// digestFollows allows a digest after misses or a filter, and after the elements with
// which a server answers the client's.
func (m *machine) digestFollows(previous step) bool {
	answersElements := previous == stepElements && m.isClient() && m.sent.has(stepElements)
	return previous&(stepMisses|anyFilter) != 0 || answersElements
}

func (m *machine) sendDigest() {
	m.begin(stepDigest)
	m.flushEarly()
	digest := m.digest()
	m.out.Bytes(digest[:])
}

func (m *machine) compareDigest() {
	if m.count() == m.peer.count {
		mine := m.digest() // This runs while the peer works out its own.
		m.proven = mine == m.receiveDigest()
	} else {
		m.receiveDigest()
	}
	if m.options.Method != Auto && !m.proven {
		m.in.Reject("a digest that does not match its elements")
	}
}

func (m *machine) receiveDigest() (digest ids.Digest) {
	copy(digest[:], m.in.Append(nil, len(digest)))
	return digest
}

// doneIsDue holds for a server that has answered with its elements. In the paper's
// method, done is among the client's choices in every turn.
func (m *machine) doneIsDue() bool {
	return m.side == plan.Server && (m.sent.has(stepElements) || m.options.Method == Paper)
}

// doneOpens holds unless the rest of the server's elements must come first.
func (m *machine) doneOpens() bool { return !m.awaitsRest() }

func (m *machine) doneFollows(previous step) bool {
	return previous == stepElements && m.isClient() && !m.sent.has(stepElements)
}

// sendDone ends the session, unless the client has yet to get the rest of the server's elements.
func (m *machine) sendDone() error {
	m.sendCounts()
	if m.side == plan.Server && m.restIsWanted() {
		if err := m.sendElements(m.candidates(), true); err != nil {
			return err
		}
	}
	m.begin(stepDone)
	m.finished = !m.awaitsRest()
	return nil
}

// receiveDone takes the peer's word only where this side gave it a proof to
// check, or where the peer has nothing left.
func (m *machine) receiveDone() {
	offered := m.sent.has(stepDigest|stepDone) || m.messages == 1 // The hello has a digest.
	switch {
	case m.peer.count == 0:
		m.proveEmpty()
	case offered && m.peer.count == m.count():
		m.proven = true
	default:
		m.in.Reject("done with %d candidates, and nothing has proven them", m.peer.count)
	}
	m.finished = m.isClient() || !m.restIsWanted()
}

// proveEmpty applies the strongest filter, which is a side with no candidates.
func (m *machine) proveEmpty() {
	m.reset(ids.View{})
	m.proven = true
}
