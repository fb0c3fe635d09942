// Package shaper relays TCP over loopback, and delivers each byte when a new TCP
// connection over a slower link would. That takes in the delay, the rate, the packets'
// headers, the handshake, slow start, and the cost of filling both directions at once.
// scripts/reallink compares it with the kernel's own TCP.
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
	listener net.Listener
	target   string
	link     Link
	ideal    bool       // It turns off all that keeps TCP from the link's full rate.
	idle     chan *lane // It holds the lanes that no connection is using.
}

// Start returns a shaper that listens on loopback. Close stops the listening, and
// each connection ends when its two ends do.
func Start(target string, link Link) (*Shaper, error) {
	return start(target, link, false)
}

func start(target string, link Link, ideal bool) (*Shaper, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Shaper{listener: listener, target: target, link: link, ideal: ideal, idle: make(chan *lane, 16)}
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
	dialed := time.Now()
	far, err := net.Dial("tcp", s.target)
	if err != nil {
		return // The client sees a hang-up.
	}
	defer far.Close()
	up := s.takeLane()
	down := s.takeLane()
	window := initialWindow
	if s.ideal {
		window = windowMax
	}
	// The handshake takes a round trip for the client, and half a one more for the server.
	up.sender.open(s.link.RoundTrip, window)
	down.sender.open(s.link.RoundTrip*3/2, window)
	if !s.ideal && s.link.RoundTrip >= twoWayShortestTrip {
		couple(up.sender, down.sender)
	}
	var both sync.WaitGroup
	both.Go(func() { s.carry(down, near, far, dialed) })
	s.carry(up, far, near, dialed)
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
	sender   *sender
}

func (s *Shaper) newLane() *lane {
	// A packet takes at most 2 ms, so that a receiver can work as the bytes arrive.
	size := segmentBytes * min(max(s.link.bytesIn(2*time.Millisecond)/segmentBytes, 1), 45)
	queued := min(256, 4<<20/size) + min(s.link.bytesIn(s.link.RoundTrip/2), windowMax)/size
	// One more is being read, and one written. Filling them has the kernel map them now.
	memory := bytes.Repeat([]byte{1}, (queued+2)*size)
	return &lane{buffers: slices.Collect(slices.Chunk(memory, size)), inFlight: make(chan packet, queued), sender: newSender(s.link)}
}

func (s *Shaper) takeLane() *lane {
	select {
	case l := <-s.idle:
		return l
	default:
		return s.newLane()
	}
}

// carry copies one direction of a connection, and delivers each packet when it is due.
func (s *Shaper) carry(l *lane, to, from net.Conn, dialed time.Time) {
	go l.schedule(from, dialed)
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

// schedule reads packets into the lane. Each is due when its last segment would arrive.
func (l *lane) schedule(from net.Conn, dialed time.Time) {
	for turn := 0; ; turn = (turn + 1) % len(l.buffers) {
		n, err := from.Read(l.buffers[turn])
		if err != nil {
			l.inFlight <- packet{}
			return
		}
		written := time.Since(dialed)
		data := l.buffers[turn][:n]
		var begin int
		var due time.Duration
		for at := 0; at < n; at += segmentBytes {
			arrives := l.sender.send(written, min(segmentBytes, n-at))
			// What the window let through must not wait for what it held back.
			if at > 0 && arrives-due > l.sender.link.timeToSend(segmentBytes)+shortestPause {
				l.inFlight <- packet{data: data[begin:at], due: dialed.Add(due)}
				begin = at
			}
			due = arrives
		}
		l.inFlight <- packet{data: data[begin:], due: dialed.Add(due)}
		if l.sender.theirs != nil {
			// What the other direction will be doing is known only a little ahead.
			time.Sleep(time.Until(dialed.Add(l.sender.free - l.sender.link.RoundTrip)))
		}
	}
}

// shortestPause is the shortest gap between two segments that is worth a write of its own.
const shortestPause = 100 * time.Microsecond
