package lockserver

import (
	"net/http"
	"net/netip"

	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/wire"
)

// labelMax limits the bytes of a hello's label, and of its address.
const labelMax = 100

// A link leads to a member or a watcher. Its methods neither block nor call the Hub.
// Once it may have lost a message it must deliver no other, and its port must be detached.
type link interface {
	Send(packet []byte)
	Tell(notice lockproto.Notice)
	// Close ends the link after what has been sent.
	Close()
}

// A port joins a link to a lock, and is where the link's messages come in. Once it is
// detached, or the Hub has closed the link, it ignores them. Its methods take the lock's mutex.
type port struct {
	lock   *activeLock
	link   link
	member *member // member is nil for a watcher.
	away   bool    // away is set while a watcher's tab is hidden.
}

func checkHello(hello lockproto.Hello) error {
	if len(hello.Label) > labelMax {
		return refuse(http.StatusUnprocessableEntity, "a label has at most %d bytes", labelMax)
	}
	if hello.Address == "" {
		return nil
	}
	// Only a literal address will do, so that no member can have the others look up a name.
	address, err := netip.ParseAddrPort(hello.Address)
	if err != nil || address.Port() == 0 || address.Addr().IsUnspecified() || len(hello.Address) > labelMax {
		return refuse(http.StatusUnprocessableEntity, "%.100q is not an IP address and a port", hello.Address)
	}
	return nil
}

// attach answers a hello from a watcher, a new member, or a member that resumes.
func (l *activeLock) attach(hello lockproto.Hello, link link) (*port, error) {
	p := &port{lock: l, link: link}
	resuming := l.byKey[hello.Key]
	// The limit must not shut out a member that is mending its link.
	if resuming == nil && len(l.ports) >= l.limits.links {
		return nil, refuse(http.StatusTooManyRequests, "the lock has %d links, which is the limit", l.limits.links)
	}
	switch {
	case hello.Watch:
		l.ports[p] = true
		l.watchers++
		link.Tell(lockproto.Notice{Lock: new(l.status())})
	case resuming != nil:
		l.attachMember(p, resuming)
	case hello.Key != "":
		// A welcome without an id says that the membership is over.
		link.Tell(lockproto.Notice{})
		link.Close()
	default:
		l.attachMember(p, l.addMember(hello))
	}
	return p, nil
}

// attachMember welcomes a member on a port, which replaces any that it had.
func (l *activeLock) attachMember(p *port, m *member) {
	welcome := lockproto.Notice{ID: m.ID, Key: m.key, Origin: l.saved.Origin}
	if m.Address != "" {
		welcome.Secret = l.secret
	}
	p.link.Tell(welcome)

	replaced := m.port
	if replaced != nil {
		l.closePort(replaced)
	}
	p.member = m
	m.port = p
	l.ports[p] = true
	if m.admitted {
		l.tellAddressesTo(m)
		l.announce()
	}
	if replaced != nil {
		l.reportLoss(m.ID)
	}
}

func (l *activeLock) closePort(p *port) {
	delete(l.ports, p)
	if p.member != nil {
		p.member.port = nil
	} else {
		l.watchers--
	}
	p.link.Close()
}

func (l *activeLock) closePorts(why *Refusal) {
	for p := range l.ports {
		p.link.Tell(why.notice())
		l.closePort(p)
	}
}

// receive takes a packet. After an error the link is not to be trusted.
func (p *port) receive(packet []byte) error {
	l := p.lock
	m := p.member
	if m == nil {
		return wire.Malformed("a packet, and is no member")
	}
	l.mu.Lock()
	defer l.finishChange()
	if !l.ports[p] {
		return nil
	}
	// A member times its lease from before it sent this, so a pause from here on is safe.
	if l.hub.inCharge != nil && !l.hub.inCharge() {
		return errCutOff
	}

	// A timer may be late, and must not come after a packet that it was due before.
	now := l.hub.now()
	l.tickIfDue(now)
	if !l.ports[p] {
		return nil // The member has expired, or a save has failed.
	}

	orders, err := l.coordinator.Receive(now, m.ID, packet)
	if err != nil {
		return err
	}
	l.carryOut(orders)
	if !l.ports[p] {
		return nil // A save has failed.
	}
	if !l.coordinator.Has(m.ID) {
		l.remove(m)
	} else if !m.admitted {
		l.admit(m)
	}
	return nil
}

// show passes a view on to the lock's watchers.
func (p *port) show(view lockproto.View) {
	l := p.lock
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.forgotten {
		return
	}
	p.away = view.Away
	if p.member != nil {
		p.member.View = &view
	}
	l.announce()
}

// detach says that the link has ended. That releases nothing: a member keeps its
// lease, and may come back with its key.
func (p *port) detach() {
	l := p.lock
	l.mu.Lock()
	defer l.finishChange()
	if !l.ports[p] {
		return
	}
	l.closePort(p)
	l.announce()
	if p.member == nil {
		return
	}
	if p.member.admitted {
		l.reportLoss(p.member.ID)
	} else {
		l.remove(p.member)
	}
}

// hasPurpose reports whether the link is a watcher's, or has a lease whose end will close it.
func (p *port) hasPurpose() bool {
	p.lock.mu.Lock()
	defer p.lock.mu.Unlock()
	return p.member == nil || p.lock.coordinator.Has(p.member.ID)
}
