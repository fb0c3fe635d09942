package lockclient

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/internal/wire"
)

// glanceEvery is how often a holder reads the wall clock: timers stand still
// while the machine sleeps.
const glanceEvery = 100 * time.Millisecond

// An ending is the end of a membership after which another may do.
type ending struct {
	admitted, restarting bool
	retryAfter           time.Duration
}

func (e *ending) Error() string { return "the server did not confirm the lease in time" }

var errCutOff = errors.New("the link to the server is broken")

// A membership is one lock.Member with its links. Its methods need the peer's
// mutex, unless they take it.
type membership struct {
	peer    *Peer
	id      lock.ID
	hello   lockproto.Hello // that resumes it
	machine *lock.Member
	alive   context.Context // its cause is why it ended
	kill    context.CancelCauseFunc
	over    bool

	socket   *transport.LockSocket // nil while it is being mended
	heard    time.Duration
	admitted bool
	mesh     *mesh // nil without direct links

	timer *time.Timer
	due   time.Duration

	answer   lock.Event // to the request under way
	fence    lock.Fence
	answered chan struct{}
	evict    context.CancelCauseFunc // while the user is inside and has not been told to leave
}

type asking = func(*lock.Member, lock.Time) lock.Step

func (p *Peer) begin(socket *transport.LockSocket, hello lockproto.Hello, welcome lockproto.Notice) (_ *membership, err error) {
	now := p.now()
	m := &membership{peer: p, id: welcome.ID, hello: hello, socket: socket, heard: now.Mono, due: lock.Never, answered: make(chan struct{}, 1)}
	m.hello.Key = welcome.Key
	if m.machine, err = lock.NewMember(now, lock.MemberConfig{ID: m.id, TTL: p.TTL, Idle: p.TTL}); err != nil {
		return nil, wire.Malformed("a welcome without an id")
	}
	if p.listener != nil && welcome.Secret != nil {
		if m.mesh, err = newMesh(m, welcome.Secret); err != nil {
			return nil, err
		}
	}
	m.alive, m.kill = context.WithCancelCause(context.Background())
	m.timer = time.AfterFunc(lock.Never, m.ring)
	m.follow(now, m.machine.Tick(now))
	go m.keepLinked(socket)
	return m, nil
}

// acquire takes the mutex.
func (m *membership) acquire(ctx context.Context, ask asking) (held context.Context, fence uint64, err error) {
	p := m.peer
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	if m.answer = 0; !m.over {
		m.follow(now, ask(m.machine, now))
	}
	for m.answer == 0 && !m.over && ctx.Err() == nil {
		p.mu.Unlock()
		select {
		case <-m.answered:
		case <-ctx.Done():
		}
		p.mu.Lock()
		now = p.now()
	}
	// The process may have been paused since the grant.
	if m.answer == lock.Granted && m.machine.Remaining(now) <= p.Notice() {
		m.leave()
	}
	switch {
	case m.over:
		return nil, 0, context.Cause(m.alive)
	case m.answer == lock.Refused:
		return nil, 0, ErrBusy
	case m.answer == lock.Granted:
		held, m.evict = context.WithCancelCause(context.Background())
		p.held = m
		m.schedule(now)
		return held, uint64(m.fence), nil
	}
	if m.follow(now, m.machine.Release(now)); m.socket == nil {
		return nil, 0, while(context.Cause(ctx), errCutOff)
	}
	return nil, 0, context.Cause(ctx)
}

func (m *membership) release() (err error) {
	now := m.peer.now()
	if m.machine.Remaining(now) == 0 {
		err = ErrLost
	}
	// First, so that nothing that watches the context runs on beside the next holder.
	if m.dismiss(err); !m.over {
		m.follow(now, m.machine.Release(now))
	}
	return err
}

func (m *membership) dismiss(cause error) {
	if m.evict != nil {
		m.evict(cause)
		m.evict = nil
	}
}

func (m *membership) leave() {
	if now := m.peer.now(); !m.over {
		m.follow(now, m.machine.Leave(now))
	}
}

// follow carries out a step.
func (m *membership) follow(now lock.Time, step lock.Step) {
	lost := false
	for _, packet := range step.Send {
		switch {
		case m.mesh != nil && packet.Kind.AmongMembers() && m.mesh.send(packet):
		case m.socket != nil:
			m.socket.Send(packet.Data)
		default:
			lost = lost || packet.Kind.AmongMembers()
			continue
		}
		m.peer.traffic.add(packet.Data)
	}
	switch step.Event {
	case lock.Granted, lock.Refused:
		m.answer, m.fence = step.Event, step.Fence
		m.wake()
	case lock.Ended:
		m.end(m.whyEnded())
	}
	if m.schedule(now); lost {
		m.lose()
	}
}

// lose says that a packet may not have arrived.
func (m *membership) lose() {
	if now := m.peer.now(); !m.over {
		m.follow(now, m.machine.Lost(now))
	}
}

func (m *membership) wake() {
	select {
	case m.answered <- struct{}{}:
	default:
	}
}

func (m *membership) whyEnded() error {
	switch why := m.machine.Status().Ended; why {
	case lock.Full:
		return errors.New("the lock has all the members that it may have")
	case lock.TooLong:
		return fmt.Errorf("the server gives this lock no lease as long as %v", m.peer.TTL)
	default:
		return &ending{m.admitted, why == lock.Restarting, m.machine.RetryAfter()}
	}
}

// end stops the machine for good. A user inside keeps what is left of the lease.
func (m *membership) end(cause error) {
	if m.over {
		return
	}
	if m.over = true; m.peer.current == m {
		m.peer.current = nil
	}
	if m.kill(cause); m.socket != nil {
		m.socket.Close()
	}
	m.wake()
}

// schedule only ever brings the timer forward, so an entry seldom touches it.
func (m *membership) schedule(now lock.Time) {
	wake := lock.Never
	if !m.over {
		wake = m.machine.Wake(now)
	}
	if m.evict != nil {
		wake = min(wake, now.Mono+min(m.machine.Remaining(now)-m.peer.Notice(), glanceEvery))
	}
	if wake < m.due {
		m.due = wake
		m.timer.Reset(wake - now.Mono)
	}
}

// ring takes the mutex.
func (m *membership) ring() {
	p := m.peer
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	if m.due = lock.Never; m.machine.Remaining(now) <= p.Notice() {
		m.dismiss(ErrLost)
	}
	if m.over {
		m.schedule(now)
		return
	}
	// A renewal has gone unanswered, and there is still time to try another link.
	if m.socket != nil && now.Mono-m.heard > p.TTL*7/16 {
		m.socket.Abort()
	}
	m.follow(now, m.machine.Tick(now))
}
