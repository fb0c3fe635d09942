package lock

import "github.com/setmeet/setmeet/mutex"

// ask takes a place in the queue for a user who wants the lock.
func (m *Member) ask(now Time) {
	if m.state == Trying && m.node.Waiting() {
		m.refuse(now) // the place that it gave up is still behind another member
		return
	}
	if out, send := m.node.Request(); send {
		m.pass(out, flagIf(m.state == Trying, flagTry))
	}
	m.enter(now)
}

// fromPeer runs a message of the installed epoch through the algorithm.
func (m *Member) fromPeer(now Time, in message) {
	switch in.kind {
	case Request:
		out, send := m.node.Receive(mutex.Message{To: m.config.ID, Requester: ID(in.member)})
		if send {
			m.pass(out, in.flags)
		} else if in.flags&flagTry != 0 && m.rules.has(answerBusy) {
			// The path already points at the requester, so it stays in the queue.
			m.send(message{kind: Busy, to: in.member, epoch: m.epoch})
		}
	case Token:
		if !m.node.Waiting() {
			return
		}
		m.node.Receive(mutex.Message{To: m.config.ID})
		if m.rules.has(counterRidesInToken) {
			m.counter = in.counter
		}
		if m.enter(now); m.rules.has(cancelledPassesOn) {
			m.settle()
		}
	case Busy:
		if m.state == Trying {
			m.refuse(now)
		}
	}
}

// enter is the only place that grants the lock.
func (m *Member) enter(now Time) {
	if !m.node.Inside() || m.state != Waiting && m.state != Trying {
		return
	}
	if m.counter >= m.counterFull && m.rules.has(stopAtFullCounter) {
		if m.rules.has(resetOnFullCounter) {
			m.askForReset(now)
		}
		return
	}
	m.counter = (m.counter + 1) & m.counterFull
	m.state, m.step.Event, m.step.Fence = Inside, Granted, Fence(m.epoch<<counterBits|m.counter)
}

// settle gives up a turn that the user does not want.
func (m *Member) settle() {
	if m.state != Idle {
		return
	}
	if out, send := m.node.Release(); send {
		m.pass(out, 0)
	}
}

func (m *Member) refuse(now Time) {
	m.state, m.since, m.step.Event = Idle, now.Mono, Refused
	m.settle()
}

func (m *Member) pass(out mutex.Message, flags byte) {
	if out.Requester == mutex.None {
		m.send(message{kind: Token, to: uint64(out.To), epoch: m.epoch, counter: m.counter})
		return
	}
	m.send(message{kind: Request, flags: flags, to: uint64(out.To), epoch: m.epoch, member: uint64(out.Requester)})
}
