package lockserver

import (
	"crypto/rand"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/wire"
)

// A member is the server's side of a membership, from its hello on. It outlives its links.
type member struct {
	lockproto.LockMember
	key      string // key lets the member resume on a new link.
	admitted bool   // admitted is set once the coordinator has accepted its Join.
	revoked  bool   // revoked is set once the membership is being ended ahead of its lease.
	port     *port  // port is nil while the member has no link.
}

// addMember gives a newcomer an id and a key.
func (l *activeLock) addMember(hello lockproto.Hello) *member {
	l.lastID++
	m := &member{LockMember: lockproto.LockMember{ID: l.lastID}, key: rand.Text()}
	if !IsDemo(l.name) {
		m.Label = wire.Printable(hello.Label)
		m.Address = hello.Address
	}
	l.members[m.ID] = m
	return m
}

// admit follows the coordinator's acceptance of a member.
func (l *activeLock) admit(m *member) {
	m.admitted = true
	m.Joined = time.Now().UTC().Truncate(time.Second)
	l.byKey[m.key] = m
	if m.Address == "" {
		// Without an address it gets no secret, and so has no direct link in either direction.
		l.coordinator.RelayOnly(m.ID)
	}
	l.hub.totals.Joins.Add(1)
	l.tellOthersAddress(m, m.Address)
	l.tellAddressesTo(m)
	l.announce()
}

// remove also closes the member's link, so that no Join can bring the id back.
func (l *activeLock) remove(m *member) {
	delete(l.members, m.ID)
	delete(l.byKey, m.key)
	if m.port != nil {
		l.closePort(m.port)
	}
	if m.admitted {
		l.tellOthersAddress(m, "")
		l.announce()
	}
}

// tellOthersAddress tells those who take direct links where m is. An empty address says that it has left.
func (l *activeLock) tellOthersAddress(m *member, address string) {
	if m.Address == "" {
		return
	}
	for _, other := range l.byKey {
		if other != m && other.Address != "" && other.port != nil {
			other.port.link.Tell(lockproto.Notice{Peers: map[lock.ID]string{m.ID: address}})
		}
	}
}

// tellAddressesTo tells a member that takes direct links where the others are.
func (l *activeLock) tellAddressesTo(m *member) {
	if m.Address == "" {
		return
	}
	peers := map[lock.ID]string{}
	for _, other := range l.byKey {
		if other != m && other.Address != "" {
			peers[other.ID] = other.Address
		}
	}
	if len(peers) > 0 {
		m.port.link.Tell(lockproto.Notice{Peers: peers})
	}
}
