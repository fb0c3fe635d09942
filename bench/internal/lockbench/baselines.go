package lockbench

import (
	"bufio"
	"context"
	"encoding/binary"
	"net"
	"sync"
	"sync/atomic"
)

// An end is what the baselines' peers have in common. Their messages are varints.
type end struct {
	conns           []net.Conn
	entered         chan struct{}
	messages, bytes atomic.Int64
}

// send leaves a broken link to show as a peer that is never served.
func (e *end) send(conn net.Conn, value uint64) {
	n, _ := conn.Write(binary.AppendUvarint(make([]byte, 0, binary.MaxVarintLen64), value))
	e.messages.Add(1)
	e.bytes.Add(int64(n))
}

func (e *end) await(ctx context.Context) error {
	select {
	case <-e.entered:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (e *end) Traffic() (messages, bytes int64) { return e.messages.Load(), e.bytes.Load() }

func (e *end) Close() error {
	for _, conn := range e.conns {
		_ = conn.Close() // only the second time fails
	}
	return nil
}

func receive(conn net.Conn, handle func(value uint64)) {
	for reader := bufio.NewReader(conn); ; {
		value, err := binary.ReadUvarint(reader)
		if err != nil {
			return
		}
		handle(value)
	}
}

// connect returns the two ends of a loopback connection, which owner will close.
func connect(listener net.Listener, owner *end) (near, far net.Conn, err error) {
	if near, err = net.Dial("tcp", listener.Addr().String()); err != nil {
		return nil, nil, err
	}
	owner.conns = append(owner.conns, near)
	if far, err = listener.Accept(); err == nil {
		owner.conns = append(owner.conns, far)
	}
	return near, far, err
}

// An asker is a peer of Ricart and Agrawala's algorithm. It sends its timestamp to
// all the others, and enters once each has answered with a zero.
type asker struct {
	end
	id     int
	others []net.Conn

	mu           sync.Mutex
	clock, stamp uint64 // stamp is zero unless it wants the lock or has it
	awaited      int
	deferred     []net.Conn
}

func startAskers(_ context.Context, _ *Site, peers int) (group []Contender, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	for id := range peers {
		a := &asker{id: id, end: end{entered: make(chan struct{}, 1)}}
		group = append(group, a)
		for _, earlier := range group[:id] {
			near, far, err := connect(listener, &a.end)
			if err != nil {
				return group, err
			}
			a.meet(near, earlier.(*asker).id)
			earlier.(*asker).meet(far, id)
		}
	}
	return group, nil
}

func (a *asker) meet(conn net.Conn, id int) {
	a.others = append(a.others, conn)
	go receive(conn, func(stamp uint64) {
		a.mu.Lock()
		defer a.mu.Unlock()
		switch a.clock = max(a.clock, stamp); {
		case stamp == 0:
			if a.awaited--; a.awaited == 0 {
				a.entered <- struct{}{}
			}
		case a.stamp != 0 && (a.stamp < stamp || a.stamp == stamp && a.id < id):
			a.deferred = append(a.deferred, conn)
		default:
			a.send(conn, 0)
		}
	})
}

func (a *asker) Lock(ctx context.Context) error {
	if len(a.others) == 0 {
		return nil
	}
	a.mu.Lock()
	a.clock++
	stamp := a.clock
	a.stamp, a.awaited = stamp, len(a.others)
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
		a.send(conn, 0)
	}
	a.stamp, a.deferred = 0, a.deferred[:0]
	return nil
}

// A petitioner is a peer of a central coordinator.
type petitioner struct {
	end
	near, far net.Conn
}

const (
	request = iota
	grant
	release
)

// A coordinator grants the lock to the head of its queue.
type coordinator struct {
	mu    sync.Mutex
	queue []*petitioner
}

func startCentral(_ context.Context, _ *Site, peers int) (group []Contender, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	c := new(coordinator)
	for range peers {
		p := &petitioner{end: end{entered: make(chan struct{}, 1)}}
		group = append(group, p)
		if p.near, p.far, err = connect(listener, &p.end); err != nil {
			return group, err
		}
		go receive(p.near, func(uint64) { p.entered <- struct{}{} })
		go receive(p.far, func(kind uint64) { c.hear(p, kind) })
	}
	return group, nil
}

func (c *coordinator) hear(from *petitioner, kind uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if kind == request {
		c.queue = append(c.queue, from)
	} else {
		c.queue = c.queue[1:]
	}
	if len(c.queue) == 1 || len(c.queue) > 1 && kind == release {
		c.queue[0].send(c.queue[0].far, grant)
	}
}

func (p *petitioner) Lock(ctx context.Context) error {
	p.send(p.near, request)
	return p.await(ctx)
}

func (p *petitioner) Unlock() error {
	p.send(p.near, release)
	return nil
}
