package intersect

import (
	"errors"
	"fmt"
	"slices"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// MaxElementSize is the longest element that can cross the wire, in bytes. One
// that is only intersected may have any length.
const MaxElementSize = 64 << 20

var errStaleElements = errors.New("the elements are no longer those that the set was built from")

// Elements are sent in two cases. In the naive method and the paper's cost rule, the sides
// exchange their candidates. And a client may ask for the rest, which is the elements that
// only the server has.

func (m *machine) elementsAreDue() bool {
	if m.isClient() {
		return m.sent.has(stepElements) || m.sent.has(stepDone) && m.awaitsRest()
	}
	return m.options.Method == Naive && m.messages == 1 || m.options.Method == Paper && !m.sent.has(stepElements)
}

// restIsWanted reports whether the session ends with the rest. The naive method has
// brought it already.
func (m *machine) restIsWanted() bool {
	wanted := m.options.OnlyTheirs != nil || m.side == plan.Server && m.peer.elements
	return wanted && m.options.Method != Naive
}

func (m *machine) awaitsRest() bool { return m.isClient() && m.restIsWanted() }

// answerElements is the server's half of an exchange.
func (m *machine) answerElements() error {
	m.sendCounts()
	if err := m.sendElements(m.unmatched, false); err != nil {
		return err
	}
	m.sendDigest()
	return nil
}

// sendElements writes the elements in a view or, for the rest, all the others.
// Whatever the method, no element leaves this side anywhere else.
func (m *machine) sendElements(view ids.View, rest bool) error {
	if m.options.Elements == nil {
		return errNoElements
	}
	// An element is settled if it has been sent, or is not to be.
	settled := view.Positions(m.set.Len())
	due := m.set.Len() - view.Len()
	if !rest {
		settled = settled.Inverted()
		due = view.Len()
	}
	m.begin(stepElements)
	if due == 0 {
		return nil
	}
	batches := parallel.Locate(m.set.Indexes, func(element []byte, index int) error {
		switch {
		case index < 0:
			return errStaleElements
		case !settled.Mark(index):
			return nil
		case len(element) > MaxElementSize:
			return fmt.Errorf("an element of %d bytes is too long to send; the limit is %d", len(element), MaxElementSize)
		}
		due--
		m.out.Blob(element)
		return m.out.Err()
	})
	elements := m.options.Elements
	if m.options.ElementsAt != nil {
		unwanted := slices.Clone(settled)
		elements = m.options.ElementsAt(func(index int) bool { return !unwanted.Has(index) })
	}
	err := batches.Feed(elements)
	if err == nil && due > 0 {
		return errStaleElements
	}
	return err
}

// exchanging reports whether elements from the peer are its candidates, and not the rest.
func (m *machine) exchanging() bool { return m.side == plan.Server || m.sent.has(stepElements) }

// receiveElements reads the peer's candidates, which are an exact filter, or the
// rest of its set. Elements that this side lacks are kept only as ids, and only if
// the caller asked for them.
func (m *machine) receiveElements() {
	due := m.peer.size - m.peer.count
	switch {
	case m.side == plan.Server:
		due = m.peer.count
		m.unmatched = m.scope
	case m.exchanging():
		due = m.peer.before
	}
	collecting := m.options.OnlyTheirs != nil && (m.options.Method == Naive || !m.exchanging())
	shared := ids.NewBitmap(m.set.Len())
	var lacked []ids.ID
	batches := parallel.Locate(m.set.Indexes, func(element []byte, index int) error {
		switch {
		case index >= 0:
			shared.Mark(index)
		case collecting:
			lacked = append(lacked, ids.Of(element))
			return m.options.OnlyTheirs(element)
		}
		return nil
	})
	var element []byte
	for ; due > 0; due-- {
		element = m.in.Blob(element[:0], "an element length", MaxElementSize)
		if m.in.Err() != nil || batches.Add(element) != nil {
			break
		}
	}
	if err := batches.Wait(); err != nil {
		m.in.Fail(err)
	}
	if m.exchanging() {
		m.scope = m.scope.Within(shared)
	}
	if collecting && m.in.Err() == nil {
		m.checkRest(lacked)
	}
}

// checkRest proves the elements that only the server has: with the common ones
// they must make up the set whose digest it announced.
func (m *machine) checkRest(theirs []ids.ID) {
	var common ids.View
	if m.peer.count > 0 {
		common = m.candidates()
	}
	digest, distinct := common.DigestWith(ids.Sort(theirs))
	if len(theirs)+common.Len() != m.peer.size || distinct != m.peer.size || digest != m.peer.digest {
		m.in.Reject("elements that do not match its digest")
	}
}
