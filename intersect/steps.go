package intersect

import (
	"math/bits"

	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// A step is one part of a message. Each is a bit, so that a value can also be a set of
// steps. Its tag on the wire is its bit's number.
type step uint

const (
	stepSketch step = 1 << iota
	stepMore
	stepSyndromes
	stepPointers
	stepTable
	stepOrderedTable
	stepRibbon
	stepHits
	stepElements
	stepDigest
	stepDone
	stepBits
	stepStop
	stepMisses
	stepCoded
	stepInvertible
)

func (s step) tag() int { return bits.TrailingZeros(uint(s)) }

// A stepRule is all that the machine knows of a step. docs/protocol.md has the same
// grammar in words. A condition that is nil never holds.
type stepRule struct {
	step step
	name string
	// scoped steps begin with the name of their scope, and filters are among them.
	scoped, filter bool

	// due tells whether the peer's message must now begin with this step, or with another
	// that is due. If none is, the turn is free, and opens tells whether it may begin so.
	due, opens condition
	// follows tells whether the step may come right after another in one message.
	follows func(m *machine, previous step) bool
	// needsNext tells whether a message may not end with this step.
	needsNext condition

	// receive reads the step's fields and applies them.
	receive func(*machine)
	// answer, if it is set, writes the turn that a message with this step is owed.
	answer func(*machine)
	// send, if it is set, writes the step when the planner has chosen a move of that kind.
	move plan.Kind
	send func(*machine, plan.Move)
}

type condition func(*machine) bool

func (c condition) holds(m *machine) bool { return c != nil && c(m) }

func always(*machine) bool { return true }

// afterSending is the condition that this side's last message had one of the steps.
func afterSending(steps step) condition {
	return func(m *machine) bool { return m.sent.has(steps) }
}

func afterMisses(_ *machine, previous step) bool { return previous == stepMisses }

var (
	// stepRules has a row for each step, in the order of their tags.
	stepRules []stepRule
	// anyFilter is the steps that are filters.
	anyFilter step
)

// The table is filled in here because its functions refer to it.
func init() {
	stepRules = []stepRule{
		{
			step: stepSketch, name: "sketch", scoped: true, opens: (*machine).sketchOpens,
			receive: (*machine).receiveSketch, answer: (*machine).answerSketch,
		},
		{
			step: stepMore, name: "more", opens: afterSending(stepCoded | stepSyndromes),
			receive: (*machine).receiveMore, answer: (*machine).sendSyndromes,
		},
		{
			step: stepSyndromes, name: "syndromes", due: afterSending(stepMore),
			receive: (*machine).receiveSyndromes, answer: (*machine).answerSyndromes,
		},
		{
			// This side sends no sketch, so it never receives these.
			step: stepPointers, name: "pointers",
		},
		{
			step: stepTable, name: "table", scoped: true, filter: true, opens: always, follows: afterMisses,
			receive: (*machine).receiveTable, move: plan.Table, send: (*machine).sendTable,
		},
		{
			step: stepOrderedTable, name: "ordered-table", scoped: true, filter: true, opens: (*machine).isUnfiltered,
			receive: (*machine).receiveTable, move: plan.OrderedTable, send: (*machine).sendTable,
		},
		{
			step: stepRibbon, name: "ribbon", scoped: true, filter: true, opens: always, follows: afterMisses,
			receive: (*machine).receiveRibbon, move: plan.Ribbon, send: (*machine).sendRibbon,
		},
		{
			step: stepHits, name: "hits", scoped: true, filter: true, opens: (*machine).awaitsHits,
			receive: (*machine).receiveHits, move: plan.Hits, send: (*machine).sendHits,
		},
		{
			step: stepElements, name: "elements", due: (*machine).elementsAreDue, opens: (*machine).awaitsRest, needsNext: (*machine).isClient,
			receive: (*machine).receiveElements,
		},
		{
			step: stepDigest, name: "digest", opens: always, follows: (*machine).digestFollows,
			receive: (*machine).compareDigest,
		},
		{
			step: stepDone, name: "done", due: (*machine).doneIsDue, opens: (*machine).doneOpens, follows: (*machine).doneFollows,
			receive: (*machine).receiveDone,
		},
		{
			step: stepBits, name: "bits", due: (*machine).bitsAreDue,
			receive: (*machine).receiveBits,
		},
		{
			step: stepStop, name: "stop", due: (*machine).stopIsDue,
			receive: (*machine).receiveStop,
		},
		{
			step: stepMisses, name: "misses", opens: (*machine).awaitsMisses,
			receive: (*machine).receiveMisses,
		},
		{
			step: stepCoded, name: "coded-table", opens: (*machine).codedOpens, follows: (*machine).codedFollows,
			receive: (*machine).receiveCoded, answer: (*machine).answerSyndromes, move: plan.Coded, send: (*machine).sendCoded,
		},
		{
			step: stepInvertible, name: "invertible-table", opens: (*machine).codedOpens, follows: (*machine).codedFollows,
			receive: (*machine).receiveInvertible, answer: (*machine).answerCoded, move: plan.Invertible, send: (*machine).sendInvertible,
		},
	}
	for _, rule := range stepRules {
		if rule.filter {
			anyFilter |= rule.step
		}
	}
}

// names returns those of the steps in the set, in the order that a message has them.
func (s step) names() (names []string) {
	for _, part := range []step{s & stepMisses, s &^ stepMisses} {
		for i := range stepRules {
			if part&stepRules[i].step != 0 {
				names = append(names, stepRules[i].name)
			}
		}
	}
	return names
}

// dueSteps returns those of which the peer's message must begin with one, or 0 if its turn is free.
func (m *machine) dueSteps() (due step) {
	for i := range stepRules {
		if stepRules[i].due.holds(m) {
			due |= stepRules[i].step
		}
	}
	return due
}

// allows tells whether the peer may send a step after the previous one in its message,
// which is 0 at the start.
func (m *machine) allows(rule *stepRule, previous, due step) bool {
	switch {
	case previous != 0:
		return rule.follows != nil && rule.follows(m, previous)
	case due != 0:
		return due&rule.step != 0
	}
	return rule.opens.holds(m)
}
