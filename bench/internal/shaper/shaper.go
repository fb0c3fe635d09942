// Package shaper relays TCP over loopback as a slower link would. It adds delay
// and limits the bandwidth each way. It has no loss and no slow start.
package shaper

import (
	"bytes"
	"net"
	"slices"
	"sync"
	"time"
)

// A Shaper passes the connections made to it on to one address.
type Shaper struct {
	listener      net.Listener
	target        string
	oneWay        time.Duration
	bitsPerSecond float64
	idle          chan *lane // It holds the lanes that no connection is using.
}

// Start returns a shaper that listens on loopback. Close stops the listening, and
// each connection ends when its two ends do.
func Start(target string, roundTrip time.Duration, bitsPerSecond float64) (*Shaper, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Shaper{listener: listener, target: target, oneWay: roundTrip / 2, bitsPerSecond: bitsPerSecond, idle: make(chan *lane, 16)}
	// Four lanes serve a connection and the one before it, which may still be closing.
	for range 4 {
		s.idle <- s.newLane()
	}
	go accept(listener, s.relay)
	return s, nil
}

func accept(listener net.Listener, serve func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			serve(conn)
		}()
	}
}

// Address returns the host and port to connect to.
func (s *Shaper) Address() string { return s.listener.Addr().String() }

// Close stops listening.
func (s *Shaper) Close() { _ = s.listener.Close() }

func (s *Shaper) relay(near net.Conn) {
	far, err := net.Dial("tcp", s.target)
	if err != nil {
		return // The client sees a hang-up.
	}
	defer far.Close()
	var both sync.WaitGroup
	both.Go(func() { s.carry(near, far) })
	s.carry(far, near)
	both.Wait()
}

// A packet is data and the time at which it arrives. One without data is the last.
type packet struct {
	data []byte
	due  time.Time
}

// A lane holds what is in flight one way. Lanes are made beforehand and kept, since
// whatever the process allocates in a trial is charged to the method.
type lane struct {
	buffers  [][]byte // They are used in turn.
	inFlight chan packet
}

func (s *Shaper) newLane() *lane {
	// A packet takes at most 2 ms, so that a receiver can work as the bytes arrive.
	size := int(min(max(s.bitsPerSecond/8*0.002, 1500), 64<<10))
	queued := min(256, 4<<20/size) + int(s.bitsPerSecond/8*s.oneWay.Seconds())/size
	// One more is being read, and one written. Filling them has the kernel map them now.
	memory := bytes.Repeat([]byte{1}, (queued+2)*size)
	return &lane{buffers: slices.Collect(slices.Chunk(memory, size)), inFlight: make(chan packet, queued)}
}

// carry copies one direction of a connection, and delivers each packet when it is due.
func (s *Shaper) carry(to, from net.Conn) {
	var l *lane
	select {
	case l = <-s.idle:
	default:
		l = s.newLane()
	}
	go s.schedule(l, from)
	for {
		p := <-l.inFlight
		if p.data == nil {
			break
		}
		sleepUntil(p.due)
		if _, err := to.Write(p.data); err != nil {
			_ = from.Close()
		}
	}
	select {
	case s.idle <- l:
	default:
	}
	_ = to.(*net.TCPConn).CloseWrite()
}

// schedule reads packets into the lane. Each leaves when the link is free of those
// before it, and is due when its last bit would arrive.
func (s *Shaper) schedule(l *lane, from net.Conn) {
	free := time.Now()
	for turn := 0; ; turn = (turn + 1) % len(l.buffers) {
		n, err := from.Read(l.buffers[turn])
		if err != nil {
			l.inFlight <- packet{}
			return
		}
		if now := time.Now(); now.After(free) {
			free = now
		}
		free = free.Add(time.Duration(8 * float64(n) / s.bitsPerSecond * float64(time.Second)))
		l.inFlight <- packet{data: l.buffers[turn][:n], due: free.Add(s.oneWay)}
	}
}
