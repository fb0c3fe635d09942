package lock

import (
	"slices"

	"github.com/setmeet/setmeet/mutex"
)

// Receive takes a packet from the coordinator's link, its own or relayed. After
// an error the member is as it was, and the link is not to be trusted.
func (m *Member) Receive(now Time, data []byte) (Step, error) { return m.receive(now, data, true) }

// ReceiveDirect takes a packet from another member's link, which cannot speak for the coordinator.
func (m *Member) ReceiveDirect(now Time, data []byte) (Step, error) {
	return m.receive(now, data, false)
}

func (m *Member) receive(now Time, data []byte, viaCoordinator bool) (Step, error) {
	var in message
	if err := in.decode(data); err != nil {
		return Step{}, err
	}
	control := viaCoordinator && in.kind.fromCoordinator()
	if !control && (!in.kind.AmongMembers() || ID(in.to) != m.config.ID) {
		return Step{}, misdirected()
	}
	switch {
	case !m.begin(now, checkBeforeReceiving):
	case control:
		m.fromCoordinator(now, in)
	default:
		m.sortByEpoch(now, in)
	}
	return m.step, nil
}

func (m *Member) sortByEpoch(now Time, in message) {
	switch {
	case in.epoch < m.epoch && m.rules.has(dropOldEpochs):
	case in.epoch <= m.epoch && !m.frozen:
		m.fromPeer(now, in)
	case len(m.early) < MaxMembers && m.rules.has(keepLaterEpochs): // each member has one request at most
		m.early = append(m.early, in)
	}
}

func (m *Member) fromCoordinator(now Time, in message) {
	m.admitted = true
	pending := in.epoch > m.epoch || in.epoch == m.epoch && m.frozen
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
	report := message{kind: Report, epoch: epoch, flags: flagIf(m.state == Inside, flagInside)}
	if m.state == Waiting || m.state == Trying {
		report.flags, report.millis = flagWaiting, toMillis(now.Mono-m.since)
	}
	m.send(report)
	if m.rules.has(freezeDropsToken) {
		m.epoch, m.frozen, m.wantReset, m.node = epoch, true, false, mutex.Node{}
		m.early = slices.DeleteFunc(m.early, func(in message) bool { return in.epoch < epoch })
	}
}

func (m *Member) install(now Time, epoch uint64, root ID) {
	m.epoch, m.frozen, m.wantReset, m.node, m.counter = epoch, false, false, mutex.New(m.config.ID, root), 0
	// A user who is inside is at the root, where asking takes the new token and sends nothing.
	if m.state == Inside || m.state != Idle && (root == m.config.ID || m.rules.has(askAgain)) {
		m.ask(now)
	}
	early := m.early
	m.early = nil
	for _, in := range early {
		m.sortByEpoch(now, in)
	}
}
