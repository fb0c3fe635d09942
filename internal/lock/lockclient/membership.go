package lockclient

import (
	"context"
	"errors"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/internal/wire"
)

// An endedError is the end of a membership after which another may do.
type endedError struct {
	acknowledged bool // acknowledged is as lock.Member.Acknowledged.
	restarting   bool // restarting is set if the server keeps the lock shut for retryAfter.
	retryAfter   time.Duration
	rejoinAfter  time.Duration // rejoinAfter is as lock.Member.RejoinAfter.
}

func (e *endedError) Error() string { return "the server did not confirm the lease in time" }

var errCutOff = errors.New("the link to the server is broken")

// A membership is one lock.Member with its links. The caller of a method holds the
// peer's mutex, unless the method's comment says that it takes it.
type membership struct {
	peer    *Peer
	id      lock.ID
	hello   lockproto.Hello // hello resumes the membership on a new link.
	origin  string          // origin is the lock's, or empty if the server gives none.
	machine *lock.Member

	// alive ends with the membership, and its cause says why.
	alive     context.Context
	markEnded context.CancelCauseFunc
	ended     bool // ended says the same as alive, and is cheaper to read.

	socket *transport.LockSocket // socket is nil while the link is being mended.
	mesh   *mesh                 // mesh is nil without direct links.

	timer    *time.Timer
	timerDue time.Duration

	// answer and fence are the outcome of the request under way, which answered announces.
	answer   lock.Event
	fence    lock.Fence
	answered chan struct{}

	// cancelHeld ends the holder's context. It is nil unless a user is inside and
	// has not been told to get out.
	cancelHeld context.CancelCauseFunc
}

// startMembership asks to join, on a socket that the server has welcomed. It needs p.mu.
func (p *Peer) startMembership(socket *transport.LockSocket, hello lockproto.Hello, welcome lockproto.Notice) (*membership, error) {
	now := p.now()
	direct := p.listener != nil && welcome.Secret != nil
	machine, err := lock.NewMember(now, lock.MemberConfig{ID: welcome.ID, TTL: p.TTL, Idle: p.TTL, Direct: direct})
	if err != nil {
		return nil, wire.Malformed("a welcome without an id")
	}
	hello.Key = welcome.Key
	m := &membership{
		peer:     p,
		id:       welcome.ID,
		hello:    hello,
		origin:   welcome.Origin,
		machine:  machine,
		socket:   socket,
		timerDue: lock.Never,
		answered: make(chan struct{}, 1),
	}
	if direct {
		m.mesh, err = newMesh(m, welcome.Secret)
		if err != nil {
			return nil, err
		}
	}
	m.alive, m.markEnded = context.WithCancelCause(context.Background())
	m.timer = time.AfterFunc(lock.Never, m.onTimer)
	m.carryOut(now, m.machine.Tick(now))
	go m.keepLinked(socket)
	return m, nil
}

// acquire asks for the lock, and waits for the answer. It takes the mutex.
func (m *membership) acquire(ctx context.Context, mode mode) (held context.Context, fence uint64, err error) {
	p := m.peer
	p.mu.Lock()
	defer p.mu.Unlock()
	if m.ended {
		return nil, 0, context.Cause(m.alive)
	}

	now := p.now()
	m.answer = 0
	if mode == waitIfTaken {
		m.carryOut(now, m.machine.Acquire(now))
	} else {
		m.carryOut(now, m.machine.Try(now))
	}
	for m.answer == 0 && !m.ended && ctx.Err() == nil {
		p.mu.Unlock()
		select {
		case <-m.answered:
		case <-ctx.Done():
		}
		p.mu.Lock()
		now = p.now()
	}

	// The process may have been paused since the grant.
	if m.answer == lock.Granted && m.machine.UntilWarning(now) <= 0 {
		m.leave()
	}
	switch {
	case m.ended:
		return nil, 0, context.Cause(m.alive)
	case m.answer == lock.Refused:
		return nil, 0, ErrBusy
	case m.answer == lock.Granted:
		held, m.cancelHeld = context.WithCancelCause(context.Background())
		p.held = m
		m.schedule(now)
		return held, uint64(m.fence), nil
	}

	// The context has ended the wait.
	m.carryOut(now, m.machine.Release(now))
	if m.socket == nil {
		return nil, 0, withTrouble(context.Cause(ctx), errCutOff)
	}
	return nil, 0, context.Cause(ctx)
}

// confirm does the work of Peer.Confirm, or returns why the membership has ended. It takes the mutex.
func (m *membership) confirm(ctx context.Context) error {
	p := m.peer
	p.mu.Lock()
	asked := p.now()
	if !m.ended {
		m.carryOut(asked, m.machine.Renew(asked))
	}
	p.mu.Unlock()

	for m.alive.Err() == nil {
		err := p.sleep(ctx, 2*time.Millisecond)
		p.mu.Lock()
		heard := m.machine.LastHeard() > asked.Mono
		frozen := m.machine.Status().Frozen
		heldUp := m.machine.HeldUp(p.now())
		p.mu.Unlock()
		switch {
		case heard && !frozen:
			return nil
		case heard && (heldUp || err != nil):
			return ErrHeldUp
		case err != nil:
			return withTrouble(err, errSilent)
		}
	}
	return context.Cause(m.alive)
}

// release returns ErrLost if the lease has run out.
func (m *membership) release() error {
	var err error
	now := m.peer.now()
	if m.machine.Remaining(now) == 0 {
		err = ErrLost
	}
	// This comes first, so that nothing that watches the context runs on beside the next holder.
	m.endHeld(err)
	if !m.ended {
		m.carryOut(now, m.machine.Release(now))
	}
	return err
}

// endHeld ends the holder's context, if there is one.
func (m *membership) endHeld(cause error) {
	if m.cancelHeld != nil {
		m.cancelHeld(cause)
		m.cancelHeld = nil
	}
}

func (m *membership) leave() {
	if m.ended {
		return
	}
	now := m.peer.now()
	m.carryOut(now, m.machine.Leave(now))
}

// reportLoss tells the machine that a packet may not have arrived.
func (m *membership) reportLoss() {
	if m.ended {
		return
	}
	now := m.peer.now()
	m.carryOut(now, m.machine.Lost(now))
}

// carryOut does what a step of the machine asks.
func (m *membership) carryOut(now lock.Time, step lock.Step) {
	if step.DropLink && m.socket != nil {
		m.socket.Abort() // keepLinked then makes another.
	}
	lost := false
	for _, packet := range step.Send {
		sent := m.send(packet)
		if sent {
			m.peer.traffic.add(packet.Data)
		} else if packet.Kind.AmongMembers() {
			lost = true
		}
	}
	switch step.Event {
	case lock.Granted, lock.Refused:
		m.answer = step.Event
		m.fence = step.Fence
		m.wakeWaiter()
	case lock.Ended:
		m.end(m.whyEnded())
	}
	m.schedule(now)
	if lost {
		m.reportLoss()
	}
}

// send prefers a direct link to the server's. It reports false if there is neither.
func (m *membership) send(packet lock.Packet) bool {
	if m.mesh != nil && packet.To != 0 {
		sent := m.mesh.send(packet)
		if sent {
			return true
		}
	}
	if m.socket == nil {
		return false
	}
	m.socket.Send(packet.Data)
	return true
}

func (m *membership) wakeWaiter() {
	select {
	case m.answered <- struct{}{}:
	default:
	}
}

func (m *membership) whyEnded() error {
	reason := m.machine.Status().Ended
	if refusal := reason.Refusal(m.peer.TTL.String()); refusal != "" {
		return errors.New(refusal)
	}
	return &endedError{
		acknowledged: m.machine.Acknowledged(),
		restarting:   reason == lock.Restarting,
		retryAfter:   m.machine.RetryAfter(),
		rejoinAfter:  m.machine.RejoinAfter(),
	}
}

// end stops the machine for good. A user inside keeps what is left of the lease.
func (m *membership) end(cause error) {
	if m.ended {
		return
	}
	m.ended = true
	if m.peer.current == m {
		m.peer.current = nil
	}
	m.markEnded(cause)
	if m.socket != nil {
		m.socket.Close()
	}
	m.wakeWaiter()
}

// schedule sets the timer. It only ever brings it forward, so an entry seldom touches it.
func (m *membership) schedule(now lock.Time) {
	wake := lock.Never
	if !m.ended {
		wake = m.machine.Wake(now)
	}
	if m.cancelHeld != nil {
		wake = min(wake, m.machine.HolderWake(now))
	}
	if wake < m.timerDue {
		m.timerDue = wake
		m.timer.Reset(wake - now.Mono)
	}
}

// onTimer takes the mutex.
func (m *membership) onTimer() {
	p := m.peer
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	m.timerDue = lock.Never
	if m.machine.UntilWarning(now) <= 0 {
		m.endHeld(ErrLost)
	}
	if m.ended {
		m.schedule(now)
		return
	}
	m.carryOut(now, m.machine.Tick(now))
}
