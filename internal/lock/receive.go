package lock

import (
	"slices"

	"github.com/setmeet/setmeet/mutex"
)

// Receive takes a packet from the coordinator's link, its own or relayed. After
// an error the member is as it was, and the link is not to be trusted.
func (m *Member) Receive(now Time, data []byte) (Step, error) {
	var in message
	if err := in.decode(data); err != nil {
		return Step{}, err
	}
	if !in.kind.fromCoordinator() && !m.isAddressee(&in) {
		return Step{}, misdirected()
	}
	m.receive(now, in)
	m.lastHeard = now.Mono
	if m.alive() {
		m.admitted = true
	}
	return m.step, nil
}

// ReceiveDirect takes a packet from another member's link, which cannot speak for the coordinator.
func (m *Member) ReceiveDirect(now Time, data []byte) (Step, error) {
	var in message
	if err := in.decode(data); err != nil {
		return Step{}, err
	}
	if !m.isAddressee(&in) {
		return Step{}, misdirected()
	}
	m.receive(now, in)
	return m.step, nil
}

// isAddressee reports whether a message is from another member to this one.
func (m *Member) isAddressee(in *message) bool {
	return in.kind.AmongMembers() && ID(in.to) == m.config.ID
}

func (m *Member) receive(now Time, in message) {
	m.clearStep()
	if m.rules.has(checkBeforeReceiving) {
		m.checkLease(now)
	}
	if !m.alive() {
		return
	}
	if in.kind.fromCoordinator() {
		m.fromCoordinator(now, in)
	} else {
		m.routeByEpoch(now, in)
	}
}

// routeByEpoch drops, handles or keeps another member's message. Installs arrive at
// different times, so the sender may be in an earlier or a later epoch.
func (m *Member) routeByEpoch(now Time, in message) {
	if in.epoch < m.epoch && m.rules.has(dropOldEpochs) {
		if in.kind == Token {
			m.handBack(in.epoch)
		}
		return
	}
	if in.epoch <= m.epoch && !m.frozen {
		m.fromPeer(now, in)
		return
	}
	// Each member has one request at most, so honest members never reach the limit.
	if len(m.early) < MaxMembers && m.rules.has(keepLaterEpochs) {
		m.early = append(m.early, in)
	}
}

func (m *Member) fromCoordinator(now Time, in message) {
	m.joinAnswered = true
	// The coordinator repeats Freeze and Install, so they may be for an epoch that is installed.
	pending := in.epoch > m.epoch || (in.epoch == m.epoch && m.frozen)
	switch {
	case in.kind == Lease:
		m.lease.confirm(now, in.serial, m.rules)
	case in.kind == End:
		m.retryAfter = in.duration()
		m.end(Reason(in.reason))
	case in.kind == Freeze && pending:
		m.freeze(now, in.epoch)
	case in.kind == Install && pending:
		m.install(now, in.epoch, ID(in.member))
	}
}

// freeze leaves a user inside, but lets no one in until the epoch is installed.
func (m *Member) freeze(now Time, epoch uint64) {
	report := message{kind: Report, epoch: epoch}
	if m.state == Inside {
		report.flags = flagInside
	} else if m.state.wantsLock() {
		report.flags = flagWaiting
		report.millis = toMillis(now.Mono - m.since)
	}

	if m.rules.has(freezeDropsToken) {
		// This goes first, so that a link that breaks cannot deliver the report alone.
		m.dropTokens(epoch)
		if !m.frozen {
			m.frozenSince = now.Mono
		}
		m.epoch = epoch
		m.frozen = true
		m.wantReset = false
		m.node = mutex.Node{}
		m.early = slices.DeleteFunc(m.early, func(in message) bool { return in.epoch < epoch })
	}
	m.send(report)
}

// install starts an epoch as a star around root, which has the new token.
func (m *Member) install(now Time, epoch uint64, root ID) {
	m.epoch = epoch
	m.frozen = false
	m.wantReset = false
	m.node = mutex.New(m.config.ID, root)
	m.counter = 0
	m.droppedToken = 0

	// A user who is inside is at the root, where asking takes the new token and sends nothing.
	asks := m.state.wantsLock() && (root == m.config.ID || m.rules.has(askAgain))
	if m.state == Inside || asks {
		m.requestToken(now)
	}

	early := m.early
	m.early = nil
	for _, in := range early {
		m.routeByEpoch(now, in)
	}
}
