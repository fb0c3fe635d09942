package lock

import (
	"errors"
	"time"

	"github.com/setmeet/setmeet/mutex"
)

// MemberConfig describes one membership.
type MemberConfig struct {
	ID   ID
	TTL  time.Duration // the lease, from MinTTL to MaxTTL
	Idle time.Duration // leave after so long without wanting the lock; zero stays
}

// An Event is what a step means for the member's user.
type Event uint8

// A step has at most one event.
const (
	Granted Event = iota + 1 // the user is inside
	Refused                  // a Try found the lock taken
	Ended                    // the membership is over, for good; a user inside must be out before Remaining is zero
)

// A Step is what a Member asks of its driver.
type Step struct {
	Send  []Packet // valid until the next call
	Event Event
	Fence Fence // when Granted
}

// A State is where the member's user stands.
type State uint8

// The states.
const (
	Idle State = iota
	Waiting
	Trying
	Inside
)

// A Member takes the lock for one user at a time. Once it has Ended, the way
// back is a new Member with a new ID, so nothing from a lapsed lease can be used.
type Member struct {
	config     MemberConfig
	lease      lease
	admitted   bool
	ended      Reason
	retryAfter time.Duration

	state State
	since time.Duration // when the user last began to wait, or fell idle

	epoch     uint64
	frozen    bool // node means nothing until the epoch is installed
	wantReset bool
	node      mutex.Node
	counter   uint64
	early     []message // of an epoch that is not installed here yet

	step        Step
	counterFull uint64
	rules       ruleSet
}

// NewMember returns a member whose first Tick, due at once, asks to join. It
// may Acquire before it is admitted, and lapses if that takes a whole lease.
func NewMember(now Time, config MemberConfig) (*Member, error) {
	if config.ID == mutex.None || config.TTL < MinTTL || config.TTL > MaxTTL {
		return nil, errors.New("a member needs an id, and a lease from 10ms to 24h")
	}
	return &Member{
		config: config, lease: lease{ttl: config.TTL, from: now, due: now.Mono},
		since: now.Mono, frozen: true, counterFull: maxCounter, rules: allRules,
	}, nil
}

// Acquire asks for the lock. With the token at hand it is Granted at once, and
// sends nothing. It does nothing unless the user is Idle.
func (m *Member) Acquire(now Time) Step { return m.acquire(now, Waiting) }

// Try is Acquire, but is Refused if another member is inside or ahead in the
// queue, even one that has given up and has yet to pass the token on.
func (m *Member) Try(now Time) Step { return m.acquire(now, Trying) }

func (m *Member) acquire(now Time, state State) Step {
	if m.begin(now, checkBeforeCachedEntry) && m.state == Idle {
		m.state, m.since = state, now.Mono
		if !m.frozen {
			m.ask(now)
		}
	}
	return m.step
}

// Release leaves the lock, or gives up waiting for it. A request cannot be
// withdrawn, so the member keeps its place and passes the token on.
func (m *Member) Release(now Time) Step {
	if m.begin(now, 0) && m.state != Idle {
		m.state, m.since = Idle, now.Mono
		m.settle()
	}
	return m.step
}

// Leave ends the membership. The user must be outside: others may enter at once.
func (m *Member) Leave(now Time) Step {
	if m.begin(now, 0) {
		m.leave()
	}
	return m.step
}

// Lost says that a packet that this member sent may not arrive. Call it whenever
// a link breaks or cannot be made.
func (m *Member) Lost(now Time) Step {
	if m.begin(now, 0) && m.rules.has(resetOnMemberLoss) {
		m.askForReset(now)
	}
	return m.step
}

// Reconnected renews the lease ahead of time, which makes the coordinator repeat
// what the member has missed. Call it when the link to the coordinator is back.
func (m *Member) Reconnected(now Time) Step {
	if m.begin(now, 0) {
		m.renew(now)
	}
	return m.step
}

// Tick renews the lease and notices its end. Calling it early does no harm.
func (m *Member) Tick(now Time) Step {
	switch {
	case !m.begin(now, 0):
	case now.Mono >= m.idleUntil():
		m.leave()
	case now.Mono >= m.lease.due:
		m.renew(now)
	}
	return m.step
}

// Wake returns the monotonic time of the next Tick. Any other call may move it.
func (m *Member) Wake(now Time) time.Duration {
	if m.ended != 0 {
		return Never
	}
	return min(m.lease.due, m.idleUntil(), now.Mono+m.Remaining(now))
}

// Remaining is how long a user that is inside may stay without another renewal.
// It runs on after the coordinator has ended the membership, but not after Leave.
func (m *Member) Remaining(now Time) time.Duration {
	if m.ended == Left || m.ended == Lapsed {
		return 0
	}
	return max(0, m.lease.remaining(now, m.rules))
}

// RetryAfter is how long the coordinator said to wait, when it was Restarting.
func (m *Member) RetryAfter() time.Duration { return m.retryAfter }

// MemberStatus is a member's view, for drivers and for drawing the tree.
type MemberStatus struct {
	State      State
	Ended      Reason // zero while it is a member
	Epoch      uint64
	Frozen     bool
	Token      bool
	Last, Next ID
}

// Status returns the view as of the last step.
func (m *Member) Status() MemberStatus {
	return MemberStatus{m.state, m.ended, m.epoch, m.frozen, m.node.HasToken(), m.node.Last(), m.node.Next()}
}

// begin starts every step, so that nothing happens on a lease that has run out.
func (m *Member) begin(now Time, check ruleSet) (alive bool) {
	m.step = Step{Send: m.step.Send[:0]}
	if m.ended == 0 && m.rules.has(check) && m.lease.remaining(now, m.rules) <= 0 {
		m.end(Lapsed)
	}
	return m.ended == 0
}

func (m *Member) end(why Reason) {
	m.ended, m.state, m.node, m.early, m.step.Event = why, Idle, mutex.Node{}, nil, Ended
}

func (m *Member) leave() {
	m.send(message{kind: Leave})
	m.end(Left)
}

// An idle member that stops answering would hold up a reset for a whole lease.
func (m *Member) idleUntil() time.Duration {
	if m.state != Idle || m.config.Idle <= 0 || !m.rules.has(leaveWhenIdle) {
		return Never
	}
	return m.since + min(m.config.Idle, Never/2)
}

// renew also says where the member stands, so that the coordinator can repeat what was lost.
func (m *Member) renew(now Time) {
	serial := m.lease.renew(now, m.rules)
	if !m.admitted {
		m.send(message{kind: Join, serial: serial, millis: toMillis(m.config.TTL)})
		return
	}
	m.send(message{kind: Renew, serial: serial, epoch: m.epoch, flags: flagIf(m.frozen, flagFrozen) | flagIf(m.wantReset, flagReset)})
}

// A frozen member has sent nothing in its epoch, so it needs no other.
func (m *Member) askForReset(now Time) {
	if !m.frozen && !m.wantReset {
		m.wantReset = true
		m.renew(now)
	}
}

func (m *Member) send(out message) { m.step.Send = append(m.step.Send, out.packet()) }
