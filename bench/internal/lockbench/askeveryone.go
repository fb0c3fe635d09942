package lockbench

import (
	"context"
	"net"
	"sync"
)

var askEveryone = Method{
	Name:  "ask-everyone",
	About: "ask-everyone is Ricart and Agrawala's algorithm on bare TCP, with no leases, no fences and no way to survive a failure.",
	Start: startAskers,
}

// permission is the answer to a request. No timestamp is zero, so the two cannot be confused.
const permission = 0

// An asker is a peer of Ricart and Agrawala's algorithm. It sends its timestamp to
// all the others, and enters once each has given its permission.
type asker struct {
	tcpPeer
	id     int
	others []net.Conn

	mu       sync.Mutex
	clock    uint64     // It is the peer's logical clock.
	stamp    uint64     // It is the time of the peer's request, and zero unless it wants the lock or has it.
	awaited  int        // It counts the permissions that are yet to come.
	deferred []net.Conn // It lists the peers to answer on leaving.
}

func startAskers(_ context.Context, _ *Server, peers int) (group []Peer, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	for id := range peers {
		a := &asker{id: id, tcpPeer: tcpPeer{entered: make(chan struct{}, 1)}}
		group = append(group, a)
		for earlierID, earlier := range group[:id] {
			near, far, err := a.connect(listener)
			if err != nil {
				return group, err
			}
			a.addPeer(near, earlierID)
			earlier.(*asker).addPeer(far, id)
		}
	}
	return group, nil
}

func (a *asker) addPeer(conn net.Conn, id int) {
	a.others = append(a.others, conn)
	go receive(conn, func(stamp uint64) { a.handle(conn, id, stamp) })
}

// handle takes a permission or a request from the peer with the given id. Of two
// requests the earlier goes first, and the lower id breaks a tie.
func (a *asker) handle(conn net.Conn, id int, stamp uint64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.clock = max(a.clock, stamp)
	goesFirst := a.stamp != 0 && (a.stamp < stamp || a.stamp == stamp && a.id < id)
	switch {
	case stamp == permission:
		a.awaited--
		if a.awaited == 0 {
			a.entered <- struct{}{}
		}
	case goesFirst:
		a.deferred = append(a.deferred, conn)
	default:
		a.send(conn, permission)
	}
}

func (a *asker) Lock(ctx context.Context) error {
	if len(a.others) == 0 {
		return nil
	}
	a.mu.Lock()
	a.clock++
	stamp := a.clock
	a.stamp = stamp
	a.awaited = len(a.others)
	a.mu.Unlock()
	for _, conn := range a.others {
		a.send(conn, stamp)
	}
	return a.await(ctx)
}

func (a *asker) Unlock() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, conn := range a.deferred {
		a.send(conn, permission)
	}
	a.stamp = 0
	a.deferred = a.deferred[:0]
	return nil
}
