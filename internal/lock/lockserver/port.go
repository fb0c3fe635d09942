package lockserver

import (
	"crypto/rand"
	"net/http"
	"net/netip"

	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/wire"
)

const labelMax = 100

// A Port is where a Link's messages come in. Once it is detached, or the Hub has
// closed the link, it ignores them.
type Port struct {
	room *room
	link Link
	seat *seat // nil for a watcher
	away bool
}

func checkHello(hello lockproto.Hello) error {
	// Only a literal address, so that no member can have the others look up a name.
	address, err := netip.ParseAddrPort(hello.Address)
	switch {
	case len(hello.Label) > labelMax:
		return refuse(http.StatusUnprocessableEntity, "a label has at most %d bytes", labelMax)
	case hello.Address != "" && (err != nil || address.Port() == 0 || address.Addr().IsUnspecified() || len(hello.Address) > labelMax):
		return refuse(http.StatusUnprocessableEntity, "%.100q is not an IP address and a port", hello.Address)
	}
	return nil
}

func (r *room) attach(hello lockproto.Hello, link Link) (*Port, error) {
	p, s := &Port{room: r, link: link}, r.byKey[hello.Key]
	switch {
	case s == nil && len(r.ports) >= r.policy.links:
		return nil, refuse(http.StatusTooManyRequests, "the lock has %d links, which is the limit", r.policy.links)
	case hello.Watch:
		r.ports[p] = true
		r.watchers++
		link.Tell(lockproto.Notice{Lock: new(r.status())})
		return p, nil
	case s == nil && hello.Key != "":
		link.Tell(lockproto.Notice{})
		link.Close()
		return p, nil
	case s == nil:
		r.lastID++
		s = &seat{LockMember: lockproto.LockMember{ID: r.lastID}, key: rand.Text()}
		if r.seats[s.ID] = s; !IsDemo(r.name) {
			s.Label, s.Address = wire.Printable(hello.Label), hello.Address
		}
	}
	welcome := lockproto.Notice{ID: s.ID, Key: s.key}
	if s.Address != "" {
		welcome.Secret = r.secret
	}
	link.Tell(welcome)
	replaced := s.port
	if replaced != nil {
		r.unplug(replaced)
	}
	if p.seat, s.port, r.ports[p] = s, p, true; s.admitted {
		r.tellAddresses(s)
		r.announce()
	}
	if replaced != nil {
		r.follow(r.coordinator.Lost())
	}
	return p, nil
}

func (r *room) unplug(p *Port) {
	if delete(r.ports, p); p.seat != nil {
		p.seat.port = nil
	} else {
		r.watchers--
	}
	p.link.Close()
}

// Receive takes a packet. After an error the link is not to be trusted.
func (p *Port) Receive(packet []byte) error {
	r, s := p.room, p.seat
	if s == nil {
		return wire.Malformed("a packet, and is no member")
	}
	r.mu.Lock()
	defer r.unlock()
	if !r.ports[p] {
		return nil
	}
	// A member times its lease from before it sent this, so a pause from here on is safe.
	if inCharge := r.hub.inCharge; inCharge != nil && !inCharge() {
		return errCutOff
	}
	// A timer may be late, and must not come after a packet that it was due before.
	now := r.hub.now()
	if r.tick(now); !r.ports[p] {
		return nil
	}
	orders, err := r.coordinator.Receive(now, s.ID, packet)
	if err != nil {
		return err
	}
	switch r.follow(orders); {
	case !r.ports[p]:
	case !r.coordinator.Has(s.ID):
		r.unseat(s)
	case !s.admitted:
		r.admit(s)
	}
	return nil
}

// Show passes a view on to the lock's watchers.
func (p *Port) Show(view lockproto.View) {
	p.room.ifOpen(func(r *room) {
		if p.away = view.Away; p.seat != nil {
			p.seat.View = &view
		}
		r.announce()
	})
}

// Detach says that the link has ended. That releases nothing: a member keeps its
// lease, and may come back with its key.
func (p *Port) Detach() {
	r := p.room
	r.mu.Lock()
	defer r.unlock()
	if !r.ports[p] {
		return
	}
	r.unplug(p)
	switch r.announce(); {
	case p.seat == nil:
	case p.seat.admitted:
		r.follow(r.coordinator.Lost())
	default:
		r.unseat(p.seat)
	}
}

// settled reports whether the link has a purpose: to watch, or a lease that will end it.
func (p *Port) settled() bool {
	p.room.mu.Lock()
	defer p.room.mu.Unlock()
	return p.seat == nil || p.room.coordinator.Has(p.seat.ID)
}
