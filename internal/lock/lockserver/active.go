package lockserver

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"sync"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/lock/lockproto"
)

// A room is a lock in use, and the driver of its Coordinator.
type room struct {
	hub    *Hub
	name   string
	policy *policy

	mu          sync.Mutex
	gone        bool // from the hub
	coordinator *lock.Coordinator
	saved       lock.Record
	timer       *time.Timer
	due         time.Duration
	frozenAt    uint64 // the latest epoch counted as a reset

	secret []byte
	lastID lock.ID
	seats  map[lock.ID]*seat
	byKey  map[string]*seat
	ports  map[*Port]bool

	watchers   int
	announcing bool
}

// A seat is a membership, from its hello on. It outlives its links.
type seat struct {
	lockproto.LockMember
	key      string
	admitted bool
	port     *Port // nil without a link
}

func newRoom(h *Hub, name string) *room {
	return &room{hub: h, name: name, policy: policyOf(name), due: lock.Never, ports: map[*Port]bool{}}
}

func (r *room) open() (err error) {
	if r.coordinator != nil {
		return nil
	}
	if r.saved, err = r.hub.recordsOf(r.name).LoadLock(r.name); err == nil {
		r.start(r.hub.since())
	}
	return err
}

// start makes a coordinator that waits out any lease given before since.
func (r *room) start(since time.Duration) {
	r.coordinator = lock.NewCoordinator(since, r.saved, r.policy.CoordinatorConfig)
	r.seats, r.byKey, r.secret = map[lock.ID]*seat{}, map[string]*seat{}, make([]byte, 32)
	_, _ = rand.Read(r.secret) // it never fails
}

func (r *room) ifOpen(visit func(*room)) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.gone || r.coordinator == nil {
		return false
	}
	visit(r)
	return true
}

// unlock ends every change: it sets the timer, or forgets a room that is unused.
func (r *room) unlock() {
	defer r.mu.Unlock()
	switch wake := r.coordinator.Wake(); {
	case r.gone:
	case wake == lock.Never && len(r.ports) == 0:
		r.forget()
	case wake < r.due && r.timer == nil:
		r.due, r.timer = wake, time.AfterFunc(wake-r.hub.now(), r.ring)
	case wake < r.due:
		r.due = wake
		r.timer.Reset(wake - r.hub.now())
	}
}

func (r *room) ring() {
	r.mu.Lock()
	defer r.unlock()
	if r.due = lock.Never; !r.gone {
		r.tick(r.hub.now())
	}
}

func (r *room) tick(now time.Duration) {
	if now >= r.coordinator.Wake() {
		r.follow(r.coordinator.Tick(now))
	}
}

// follow carries out orders.
func (r *room) follow(orders lock.Orders) {
	if orders.Save != nil {
		if err := r.hub.recordsOf(r.name).SaveLock(r.name, *orders.Save); err != nil {
			r.hub.logger.Error("a lock's record cannot be saved", "lock", r.name, "error", err)
			r.closePorts(cmp.Or(passing(err), refuse(http.StatusInsufficientStorage, "the server cannot save the lock's record; its log says why")))
			r.start(r.hub.now())
			return
		}
		r.saved = *orders.Save
	}
	lost := false
	for _, packet := range orders.Send {
		s := r.seats[packet.To]
		linked := s != nil && s.port != nil
		if linked {
			s.port.link.Send(packet.Data)
		}
		switch {
		case packet.Kind.AmongMembers() && linked:
			r.hub.totals.Relayed.Add(1)
		case packet.Kind.AmongMembers():
			lost = true
		case packet.Kind == lock.End && s != nil && s.admitted:
			r.hub.totals.Expiries.Add(1)
			r.hub.logger.Warn("a lock's member has let its lease run out", "lock", r.name, "member", s.ID, "label", s.Label)
			r.unseat(s)
		case packet.Kind == lock.Freeze:
			r.countReset()
		case packet.Kind == lock.Install:
			r.announce()
		}
	}
	if lost {
		r.follow(r.coordinator.Lost())
	}
}

func (r *room) countReset() {
	if epoch := r.coordinator.Epoch(); epoch != r.frozenAt {
		r.frozenAt = epoch
		r.hub.totals.Resets.Add(1)
		r.announce()
	}
}

func (r *room) admit(s *seat) {
	s.admitted, s.Joined, r.byKey[s.key] = true, time.Now().UTC().Truncate(time.Second), s
	r.hub.totals.Joins.Add(1)
	r.introduce(s, s.Address)
	r.tellAddresses(s)
	r.announce()
}

// unseat also closes the link, so that no Join can bring the id back.
func (r *room) unseat(s *seat) {
	delete(r.seats, s.ID)
	delete(r.byKey, s.key)
	if s.port != nil {
		r.unplug(s.port)
	}
	if s.admitted {
		r.introduce(s, "")
		r.announce()
	}
}

// introduce tells those who take direct links where s is, or that it has left.
func (r *room) introduce(s *seat, address string) {
	if s.Address == "" {
		return
	}
	for _, other := range r.byKey {
		if other != s && other.Address != "" && other.port != nil {
			other.port.link.Tell(lockproto.Notice{Peers: map[lock.ID]string{s.ID: address}})
		}
	}
}

func (r *room) tellAddresses(s *seat) {
	if s.Address == "" {
		return
	}
	peers := map[lock.ID]string{}
	for _, other := range r.byKey {
		if other != s && other.Address != "" {
			peers[other.ID] = other.Address
		}
	}
	if len(peers) > 0 {
		s.port.link.Tell(lockproto.Notice{Peers: peers})
	}
}

func (r *room) closePorts(why *Refusal) {
	for p := range r.ports {
		p.link.Tell(why.notice())
		r.unplug(p)
	}
}

func (r *room) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.gone {
		return
	}
	r.closePorts(errClosed)
	// With no lease running, the next start need not wait for one.
	if r.coordinator != nil && len(r.byKey) == 0 && r.hub.now() >= r.coordinator.Status().Opens {
		r.follow(r.coordinator.Tick(lock.Never))
	}
	r.forget()
}

func (r *room) forget() {
	if r.gone = true; r.timer != nil {
		r.timer.Stop()
	}
	r.hub.mu.Lock()
	defer r.hub.mu.Unlock()
	delete(r.hub.rooms, r.name)
	r.hub.inUse[r.policy]--
}
