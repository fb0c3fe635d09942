package lock

import (
	"errors"
	"time"

	"github.com/setmeet/setmeet/mutex"
)

// MemberConfig describes one membership.
type MemberConfig struct {
	ID ID
	// TTL is the length of the lease, from MinTTL to MaxTTL.
	TTL time.Duration
	// Idle is how long the member stays without wanting the lock. With zero it stays for good.
	Idle time.Duration
	// Direct says that the member takes direct links, on which the coordinator cannot follow the token.
	Direct bool
}

// tryPatience is how long a Try waits before it suspects that a silent member has its request.
const tryPatience = 500 * time.Millisecond

// An Event is what a step means for the member's user.
type Event uint8

// A step has at most one of these events.
const (
	Granted Event = iota + 1 // The user is inside.
	Refused                  // A Try found the lock taken.
	Ended                    // The membership is over. A user inside must be out before Remaining is zero.
)

// A Step is what a Member asks of its driver.
type Step struct {
	// Send holds the packets to send. The slice is valid until the next call.
	Send  []Packet
	Event Event
	// DropLink says that the link to the coordinator has been silent for too long.
	// The driver closes it before sending, and mends it like any broken link.
	DropLink bool
	// Fence is set when the Event is Granted.
	Fence Fence
}

// A State is where the member's user stands.
type State uint8

// The user is in one of these states.
const (
	Idle    State = iota // The user does not want the lock.
	Waiting              // The user has called Acquire.
	Trying               // The user has called Try.
	Inside               // The user holds the lock.
)

func (s State) wantsLock() bool { return s == Waiting || s == Trying }

// A Member takes the lock for one user at a time. Once it has Ended, the way
// back is a new Member with a new ID, so nothing from a lapsed lease can be used.
type Member struct {
	config MemberConfig
	lease  lease

	joinAnswered bool          // joinAnswered is set by the coordinator's first packet. Renew then replaces Join.
	admitted     bool          // admitted is set by the first packet on that link that leaves the membership alive.
	lastHeard    time.Duration // lastHeard is when that link was last made or delivered a packet.
	ended        Reason        // ended is zero while the membership lasts.
	retryAfter   time.Duration

	state State
	since time.Duration // since is when the user last began to wait, or fell idle.
	// tryOverdue is when a Try that has no answer asks for a reset, which it does only once.
	tryOverdue time.Duration

	frozenSince  time.Duration // frozenSince is when frozen was last set.
	droppedToken uint64        // droppedToken is the epoch of the latest token dropped here since the last install, or zero.

	epoch     uint64
	frozen    bool // frozen is set until the epoch is installed. Until then, node means nothing.
	wantReset bool // wantReset makes every renewal ask for a reset.
	node      mutex.Node
	counter   uint64    // counter is the number of entries in this epoch, as of the token's last visit.
	early     []message // early holds messages of an epoch that is not installed here yet.

	step        Step   // step is the result of the call under way.
	counterFull uint64 // counterFull is maxCounter, except that the simulator lowers it.
	rules       ruleSet
}

// NewMember returns a member whose first Tick, due at once, asks to join. It
// may Acquire before it is admitted, and lapses if that takes a whole lease.
func NewMember(now Time, config MemberConfig) (*Member, error) {
	if config.ID == mutex.None || config.TTL < MinTTL || config.TTL > MaxTTL {
		return nil, errors.New("a member needs an id, and a lease from 10ms to 24h")
	}
	return &Member{
		config:      config,
		lease:       lease{ttl: config.TTL, timing: TimingOf(config.TTL), start: now, nextRenewal: now.Mono},
		lastHeard:   now.Mono,
		since:       now.Mono,
		frozen:      true,
		frozenSince: now.Mono,
		counterFull: maxCounter,
		rules:       allRules,
	}, nil
}

// Acquire asks for the lock. With the token at hand it is Granted at once, and
// sends nothing. It does nothing unless the user is Idle.
func (m *Member) Acquire(now Time) Step { return m.acquire(now, Waiting) }

// Try is Acquire, but is Refused if another member is inside or ahead in the
// queue, even one that has given up and has yet to pass the token on.
func (m *Member) Try(now Time) Step { return m.acquire(now, Trying) }

func (m *Member) acquire(now Time, state State) Step {
	m.clearStep()
	if m.rules.has(checkBeforeCachedEntry) {
		m.checkLease(now)
	}
	if !m.alive() || m.state != Idle {
		return m.step
	}
	m.setState(now, state)
	m.tryOverdue = now.Mono + tryPatience
	if !m.frozen {
		m.requestToken(now)
	}
	return m.step
}

// Release leaves the lock, or gives up waiting for it. A request cannot be
// withdrawn, so the member keeps its place and passes the token on.
func (m *Member) Release(now Time) Step {
	m.beginStep(now)
	if m.alive() && m.state != Idle {
		m.setState(now, Idle)
		m.passUnwantedToken()
	}
	return m.step
}

// Leave ends the membership. The user must be outside: others may enter at once.
func (m *Member) Leave(now Time) Step {
	m.beginStep(now)
	if m.alive() {
		m.leave()
	}
	return m.step
}

// Lost says that a packet that this member sent may not arrive. Call it whenever
// a link breaks or cannot be made.
func (m *Member) Lost(now Time) Step {
	m.beginStep(now)
	if m.alive() && m.rules.has(resetOnMemberLoss) {
		m.askForReset(now)
	}
	return m.step
}

// Revoke says that the coordinator has ended the membership ahead of its lease, so that
// others may be inside already. Nothing is left of the lease.
func (m *Member) Revoke() Step {
	m.clearStep()
	if m.alive() {
		m.end(Lapsed)
	}
	return m.step
}

// Renew renews the lease ahead of time. The coordinator answers, and repeats
// whatever the member has missed.
func (m *Member) Renew(now Time) Step {
	m.beginStep(now)
	if m.alive() {
		m.sendRenewal(now)
	}
	return m.step
}

// Reconnected says that the link to the coordinator is back, and renews the lease.
func (m *Member) Reconnected(now Time) Step {
	m.lastHeard = now.Mono
	return m.Renew(now)
}

// Tick renews the lease, and notices its end or a silent link. Calling it early does no harm.
func (m *Member) Tick(now Time) Step {
	m.beginStep(now)
	// This comes before the link is judged. A silence may be this member's own pause, and only
	// this link can still carry its Leave.
	if m.alive() && now.Mono >= m.idleUntil() {
		m.leave()
		return m.step
	}
	m.step.DropLink = now.Mono-m.lastHeard > m.lease.timing.SilenceMax
	if !m.alive() {
		return m.step
	}
	if now.Mono >= m.tryUntil() {
		m.tryOverdue = Never
		m.askForReset(now)
	}
	if now.Mono >= m.lease.nextRenewal {
		m.sendRenewal(now)
	}
	return m.step
}

// Wake returns the monotonic time of the next Tick. Any other call may move it.
func (m *Member) Wake(now Time) time.Duration {
	if !m.alive() {
		return Never
	}
	return min(m.lease.nextRenewal, m.idleUntil(), m.tryUntil(), now.Mono+m.Remaining(now))
}

// MemberStatus is a member's view, for drivers and for drawing the tree.
type MemberStatus struct {
	State      State
	Ended      Reason // Ended is zero while the membership lasts.
	Epoch      uint64
	Frozen     bool // Frozen is set while the member waits for its epoch to be installed.
	Token      bool // Token is set while the token is here, in use or not.
	Last, Next ID   // Last and Next are the pointers of package mutex.
}

// Status returns the view as of the last step.
func (m *Member) Status() MemberStatus {
	return MemberStatus{
		State:  m.state,
		Ended:  m.ended,
		Epoch:  m.epoch,
		Frozen: m.frozen,
		Token:  m.node.HasToken(),
		Last:   m.node.Last(),
		Next:   m.node.Next(),
	}
}

func (m *Member) alive() bool { return m.ended == 0 }

// beginStep checks the lease first, so that nothing happens on one that has run out.
func (m *Member) beginStep(now Time) {
	m.clearStep()
	m.checkLease(now)
}

func (m *Member) clearStep() { m.step = Step{Send: m.step.Send[:0]} }

func (m *Member) checkLease(now Time) {
	if m.alive() && m.lease.remaining(now, m.rules) <= 0 {
		m.end(Lapsed)
	}
}

func (m *Member) setState(now Time, state State) {
	m.state = state
	m.since = now.Mono
}

func (m *Member) end(why Reason) {
	m.ended = why
	m.state = Idle
	m.node = mutex.Node{}
	m.early = nil
	m.step.Event = Ended
}

func (m *Member) leave() {
	m.dropTokens(maxEpoch + 1)
	m.step.Send = append(m.step.Send, LeavePacket())
	m.end(Left)
}

// idleUntil returns when an idle member leaves. If it stayed and then stopped
// answering, it would hold up a reset for a whole lease.
func (m *Member) idleUntil() time.Duration {
	if m.state == Idle && m.config.Idle > 0 && m.rules.has(leaveWhenIdle) {
		return m.since + min(m.config.Idle, Never/2) // The bound keeps the sum from overflowing.
	}
	return Never
}

// tryUntil returns when a Try asks for a reset, which leaves out a silent member in its way.
func (m *Member) tryUntil() time.Duration {
	if m.state == Trying && !m.frozen {
		return m.tryOverdue
	}
	return Never
}

// sendRenewal also says where the member stands, so that the coordinator can repeat what was lost.
func (m *Member) sendRenewal(now Time) {
	serial := m.lease.renew(now, m.rules)
	if !m.joinAnswered {
		m.send(message{kind: Join, serial: serial, millis: toMillis(m.config.TTL)})
		return
	}
	flags := flagIf(m.frozen, flagFrozen) | flagIf(m.wantReset, flagReset)
	m.send(message{kind: Renew, serial: serial, epoch: m.epoch, flags: flags})
}

// askForReset does nothing in a frozen member, which has sent nothing in its epoch.
func (m *Member) askForReset(now Time) {
	if m.frozen || m.wantReset {
		return
	}
	m.wantReset = true
	m.sendRenewal(now)
}

func (m *Member) send(out message) { m.step.Send = append(m.step.Send, out.packet()) }
