package lockbench

import (
	"context"
	"net"
	"sync"
)

var central = Method{
	Name:  "central",
	About: "central is a coordinator with a queue, in the peers' process and on bare TCP. It too survives no failure.",
	Start: startCentral,
}

// A centralPeer is a peer of a central coordinator.
type centralPeer struct {
	tcpPeer
	// near is the peer's end of their connection, and far is the coordinator's.
	near, far net.Conn
}

// These are the kinds of message.
const (
	request = iota
	grant
	release
)

// A coordinator grants the lock to the head of its queue.
type coordinator struct {
	mu    sync.Mutex
	queue []*centralPeer
}

func startCentral(_ context.Context, _ *Server, peers int) (group []Peer, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	c := new(coordinator)
	for range peers {
		p := &centralPeer{tcpPeer: tcpPeer{entered: make(chan struct{}, 1)}}
		group = append(group, p)
		p.near, p.far, err = p.connect(listener)
		if err != nil {
			return group, err
		}
		go receive(p.near, func(uint64) { p.entered <- struct{}{} })
		go receive(p.far, func(kind uint64) { c.handle(p, kind) })
	}
	return group, nil
}

func (c *coordinator) handle(from *centralPeer, kind uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if kind == request {
		c.queue = append(c.queue, from)
	} else {
		c.queue = c.queue[1:]
	}
	hasNewHead := len(c.queue) == 1 || len(c.queue) > 1 && kind == release
	if hasNewHead {
		c.queue[0].send(c.queue[0].far, grant)
	}
}

func (p *centralPeer) Lock(ctx context.Context) error {
	p.send(p.near, request)
	return p.await(ctx)
}

func (p *centralPeer) Unlock() error {
	p.send(p.near, release)
	return nil
}
