package lock

import "github.com/setmeet/setmeet/mutex"

// requestToken takes a place in the queue for a user who wants the lock.
func (m *Member) requestToken(now Time) {
	if m.state == Trying && m.node.Waiting() {
		// The place that the user gave up earlier is still behind another member.
		m.refuse(now)
		return
	}
	if out, send := m.node.Request(); send {
		m.sendToPeer(out, flagIf(m.state == Trying, flagTry))
	}
	m.enter(now)
}

// fromPeer runs a message of the installed epoch through the algorithm.
func (m *Member) fromPeer(now Time, in message) {
	switch in.kind {
	case Request:
		m.receiveRequest(in)
	case Token:
		m.receiveToken(now, in)
	case Busy:
		if m.state == Trying {
			m.refuse(now)
		}
	}
}

func (m *Member) receiveRequest(in message) {
	out, send := m.node.Receive(mutex.Message{To: m.config.ID, Requester: ID(in.member)})
	if send {
		m.sendToPeer(out, in.flags)
		return
	}
	if in.has(flagTry) && m.rules.has(answerBusy) {
		// The path already points at the requester, so it stays in the queue.
		m.send(message{kind: Busy, to: in.member, epoch: m.epoch})
	}
}

func (m *Member) receiveToken(now Time, in message) {
	if !m.node.Waiting() {
		return
	}
	m.node.Receive(mutex.Message{To: m.config.ID})
	if m.rules.has(counterRidesInToken) {
		m.counter = in.counter
	}
	m.enter(now)
	if m.rules.has(cancelledPassesOn) {
		m.passUnwantedToken()
	}
}

// enter is the only place that grants the lock.
func (m *Member) enter(now Time) {
	if !m.node.Inside() || !m.state.wantsLock() {
		return
	}
	// A counter that wrapped round would repeat a fence, so a full one needs a new epoch.
	if m.counter >= m.counterFull && m.rules.has(stopAtFullCounter) {
		if m.rules.has(resetOnFullCounter) {
			m.askForReset(now)
		}
		return
	}
	m.counter = (m.counter + 1) & m.counterFull
	m.state = Inside
	m.step.Event = Granted
	m.step.Fence = Fence(m.epoch<<counterBits | m.counter)
}

// passUnwantedToken gives up a turn that the user does not want.
func (m *Member) passUnwantedToken() {
	if m.state != Idle {
		return
	}
	if out, send := m.node.Release(); send {
		m.sendToPeer(out, 0)
	}
}

// refuse ends a Try. The member then counts as a waiter that has given up.
func (m *Member) refuse(now Time) {
	m.setState(now, Idle)
	m.step.Event = Refused
	m.passUnwantedToken()
}

// sendToPeer sends a message of the algorithm. The flags apply only to a request.
func (m *Member) sendToPeer(out mutex.Message, flags byte) {
	if out.Requester == mutex.None {
		m.send(message{kind: Token, to: uint64(out.To), epoch: m.epoch, counter: m.counter})
		return
	}
	m.send(message{kind: Request, flags: flags, to: uint64(out.To), epoch: m.epoch, member: uint64(out.Requester)})
}

// dropTokens hands back any token from before an epoch, which the caller then forgets. A user
// who is inside keeps the token's place, and the report says so. That report may be lost, so
// the token is handed back with any later one that is not from inside.
func (m *Member) dropTokens(before uint64) {
	if m.node.HasToken() {
		m.droppedToken = m.epoch
	}
	for _, in := range m.early {
		if in.kind == Token && in.epoch < before {
			m.droppedToken = max(m.droppedToken, in.epoch)
		}
	}
	if m.droppedToken != 0 && m.state != Inside {
		m.handBack(m.droppedToken)
	}
}

// handBack tells the coordinator that an epoch's token ends here, so that a reset need not wait for
// silent members. It is a token addressed to its sender, which is harmless if it is relayed.
func (m *Member) handBack(epoch uint64) {
	if !m.config.Direct || !m.rules.has(handBackToken) {
		return
	}
	token := message{kind: Token, to: uint64(m.config.ID), epoch: epoch}
	packet := token.packet()
	packet.To = 0 // It is for the coordinator, and so takes no direct link.
	m.step.Send = append(m.step.Send, packet)
}
