// Package relay keeps a server's rooms. A room joins one host to one guest, passes their frames
// on, and stores nothing. It lasts only as long as its host's connection.
//
// A room's id is its secret, so no error of this package holds one.
package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/session"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/internal/wire"
)

// These say why a guest cannot join.
var (
	ErrNoRoom = errors.New("there is no such room: it has been used, it has expired, or its host has left")
	ErrTaken  = errors.New("this room already has its guest")
)

// An id begins with the name of the Relay that has the room. The rest is 130 random bits.
const (
	nameSize   = 8
	secretSize = 26
)

const (
	// holdMax is the longest that Describe holds its answer back. Proxies allow a request more than that.
	holdMax = 20 * time.Second
	// watchersMax is how many answers one room holds back. The others are given at once.
	watchersMax = 8
)

// Limits bound each room.
type Limits struct {
	// Expiry is how long a room waits for its guest.
	Expiry time.Duration
	// Bytes limits what it passes on, in both directions together.
	Bytes int64
	// Silence and Total hold from the guest's arrival. A host may be silent before that, as a
	// phone's tab is while its owner sends the link.
	transport.Limits
}

// A Relay has the rooms whose hosts are connected to this server.
type Relay struct {
	limits Limits
	name   string
	// cluster is nil for a server that is alone.
	cluster *cluster.Cluster

	mu    sync.Mutex
	rooms map[string]*room
}

type room struct {
	terms transport.Terms
	// guest takes one connection.
	guest chan net.Conn
	// closed is closed when the room waits no longer, and refusal then says why.
	closed  chan struct{}
	refusal error
	// watchers has an element for each answer that is held back.
	watchers chan struct{}
}

// New returns a relay. In a cluster, it serves the other replicas' guests until that is closed.
func New(limits Limits, c *cluster.Cluster) (*Relay, error) {
	r := &Relay{limits: limits, name: rand.Text()[:nameSize], cluster: c, rooms: map[string]*room{}}
	if c == nil {
		return r, nil
	}
	listener, err := c.ListenAs(addressOf(r.name))
	if err != nil {
		return nil, err
	}
	go r.answerReplicas(listener)
	return r, nil
}

// LinkLimits are those for the links that Host and Guest are given.
func (r *Relay) LinkLimits() transport.Limits { return transport.Limits{Silence: r.limits.Silence} }

// Host keeps a room for a host, and closes its link. The room waits for a guest only until
// waiting ends, and passes frames on only until working does.
func (r *Relay) Host(waiting, working context.Context, host *transport.Link) Outcome {
	waiting, cancel := context.WithTimeoutCause(waiting, r.limits.Expiry, r.errExpired())
	defer cancel()
	terms, err := receiveTerms(waiting, host)
	if err != nil {
		return Outcome{Ending: host.Refuse(err)}
	}
	terms.Expires, _ = waiting.Deadline()
	terms.Expires = terms.Expires.UTC().Truncate(time.Second)

	id, opened := r.open(terms)
	defer r.remove(id)
	conn, err := opened.awaitGuest(waiting, host, id)
	if err != nil {
		return Outcome{Ending: host.Refuse(err)}
	}
	_ = transport.SendNote(host, transport.Arrival{Guest: true}) // If this fails, so does the next read.
	return r.splice(working, host, transport.OverConn(context.Background(), conn, r.LinkLimits()))
}

func (r *Relay) errExpired() error {
	return session.Ending(session.RoomExpired, "no guest came within %v, so the room has expired", r.limits.Expiry)
}

// endingOf says why a room's context has ended.
func endingOf(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return context.Cause(ctx)
	}
	return session.Ending(session.RoomClosed, "the server is shutting down")
}

// receiveTerms waits for a host's first note, which comes once the host has read its input.
func receiveTerms(ctx context.Context, host *transport.Link) (transport.Terms, error) {
	var terms transport.Terms
	received := make(chan error, 1)
	go func() { received <- transport.ReceiveNote(host, &terms) }()
	select {
	case <-ctx.Done():
		return transport.Terms{}, endingOf(ctx)
	case err := <-received:
		if err != nil || terms.KeyRules == "" {
			return terms, session.Ending(session.RoomClosed, "the host did not say its key rules")
		}
		return terms, nil
	}
}

func (r *Relay) open(terms transport.Terms) (id string, opened *room) {
	id = r.name + rand.Text()[:secretSize]
	opened = &room{terms: terms, guest: make(chan net.Conn), closed: make(chan struct{}), watchers: make(chan struct{}, watchersMax)}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rooms[id] = opened
	return id, opened
}

func (r *Relay) remove(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.rooms, id)
}

// awaitGuest tells the host the room's id, and returns the first guest to come.
func (m *room) awaitGuest(ctx context.Context, host *transport.Link, id string) (net.Conn, error) {
	defer close(m.closed)
	m.refusal = ErrNoRoom
	err := transport.SendNote(host, transport.Invitation{ID: id, Expires: m.terms.Expires})
	if err != nil {
		return nil, errLeft
	}
	select {
	case conn := <-m.guest:
		m.refusal = ErrTaken
		return conn, nil
	case <-host.Context().Done():
		return nil, errLeft
	case <-ctx.Done():
		return nil, endingOf(ctx)
	}
}

// find returns a room of this relay that is still waiting.
func (r *Relay) find(id string) (*room, error) {
	r.mu.Lock()
	found := r.rooms[id]
	r.mu.Unlock()
	if found == nil {
		return nil, ErrNoRoom
	}
	select {
	case <-found.closed:
		return nil, found.refusal
	default:
		return found, nil
	}
}

// Describe returns the terms of a room that is waiting, on any replica. With hold, it answers
// only when the room stops waiting, or after holdMax.
func (r *Relay) Describe(ctx context.Context, id string, hold bool) (transport.Terms, error) {
	if r.isElsewhere(id) {
		return r.describeElsewhere(ctx, id, hold)
	}
	return r.describeHere(ctx, id, hold)
}

func (r *Relay) describeHere(ctx context.Context, id string, hold bool) (transport.Terms, error) {
	found, err := r.find(id)
	if err == nil && hold {
		err = found.watch(ctx)
	}
	if err != nil {
		return transport.Terms{}, err
	}
	return found.terms, nil
}

// watch returns the room's refusal as soon as there is one, or nil if it has stopped watching before that.
func (m *room) watch(ctx context.Context) error {
	select {
	case m.watchers <- struct{}{}:
		defer func() { <-m.watchers }()
	default:
		return nil
	}
	select {
	case <-m.closed:
		return m.refusal
	case <-ctx.Done():
	case <-time.After(holdMax):
	}
	return nil
}

// Guest joins a guest to a room on any replica, and closes its link when the room has ended.
func (r *Relay) Guest(working context.Context, id string, guest *transport.Link) Outcome {
	conn, err := r.join(working, id)
	if err != nil {
		return Outcome{Ending: guest.Refuse(session.Ending(session.RoomClosed, "%v", err))}
	}
	return r.splice(working, guest, transport.OverConn(context.Background(), conn, r.LinkLimits()))
}

func (r *Relay) join(ctx context.Context, id string) (net.Conn, error) {
	if r.isElsewhere(id) {
		return r.ask(ctx, question{ID: id, Join: true})
	}
	near, far := net.Pipe()
	go r.seat(id, far)
	return near, nil
}

// seat hands a guest's connection to its room, or tells the guest that another was quicker.
func (r *Relay) seat(id string, conn net.Conn) {
	found, err := r.find(id)
	if err == nil {
		select {
		case found.guest <- conn:
			return
		case <-found.closed:
			err = found.refusal
		}
	}
	_, _ = conn.Write(wire.ErrorFrame(session.Ending(session.RoomClosed, "%v", err))) // The guest may have left.
	_ = conn.Close()
}
