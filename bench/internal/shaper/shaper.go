// Package shaper relays TCP over loopback as a slower link would. It adds delay
// and limits the bandwidth each way. It has no loss and no slow start.
package shaper

import (
	"bytes"
	"errors"
	"io"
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
	idle          chan *lane
}

// Start listens on loopback. Close ends that, and connections end with their peers.
func Start(target string, roundTrip time.Duration, bitsPerSecond float64) (*Shaper, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Shaper{listener, target, roundTrip / 2, bitsPerSecond, make(chan *lane, 16)}
	for range 4 { // a connection, and the one before it, which may still be closing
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
		return // which the client sees as a hang-up
	}
	defer far.Close()
	var both sync.WaitGroup
	both.Go(func() { s.carry(near, far) })
	s.carry(far, near)
	both.Wait()
}

// A packet without data is the last.
type packet struct {
	data []byte
	due  time.Time
}

// A lane holds what is in flight one way. Lanes are made beforehand and kept, since
// whatever the process allocates in a trial is charged to the method.
type lane struct {
	buffers [][]byte // used in turn
	flying  chan packet
}

func (s *Shaper) newLane() *lane {
	// A packet takes at most 2 ms, so that a receiver can work as the bytes arrive.
	size := int(min(max(s.bitsPerSecond/8*0.002, 1500), 64<<10))
	queued := min(256, 4<<20/size) + int(s.bitsPerSecond/8*s.oneWay.Seconds())/size
	// One more is being read, and one written. Filling them has the kernel map them now.
	memory := bytes.Repeat([]byte{1}, (queued+2)*size)
	return &lane{slices.Collect(slices.Chunk(memory, size)), make(chan packet, queued)}
}

func (s *Shaper) carry(to, from net.Conn) {
	var l *lane
	select {
	case l = <-s.idle:
	default:
		l = s.newLane()
	}
	go s.board(l, from)
	for p := <-l.flying; p.data != nil; p = <-l.flying {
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

// board has each packet leave when the link is free of those before it, and arrive
// when its last bit would.
func (s *Shaper) board(l *lane, from net.Conn) {
	for turn, free := 0, time.Now(); ; turn = (turn + 1) % len(l.buffers) {
		n, err := from.Read(l.buffers[turn])
		if err != nil {
			l.flying <- packet{}
			return
		}
		if now := time.Now(); now.After(free) {
			free = now
		}
		free = free.Add(time.Duration(8 * float64(n) / s.bitsPerSecond * float64(time.Second)))
		l.flying <- packet{l.buffers[turn][:n], free.Add(s.oneWay)}
	}
}

// Calibrate measures a shaper from outside: the median of five round trips, and
// the rate of an echo that fills the link both ways.
func Calibrate(roundTrip time.Duration, bitsPerSecond float64) (measured time.Duration, rate float64, err error) {
	echo, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, 0, err
	}
	defer echo.Close()
	go accept(echo, func(conn net.Conn) { _, _ = io.Copy(conn, conn) })
	s, err := Start(echo.Addr().String(), roundTrip, bitsPerSecond)
	if err != nil {
		return 0, 0, err
	}
	defer s.Close()
	conn, err := net.Dial("tcp", s.Address())
	if err != nil {
		return 0, 0, err
	}
	defer conn.Close()
	exchange := func(data []byte) time.Duration {
		start := time.Now()
		go func() { _, _ = conn.Write(data) }() // the read reports any failure
		_, failure := io.CopyN(io.Discard, conn, int64(len(data)))
		err = errors.Join(err, failure)
		return time.Since(start)
	}
	var trips [5]time.Duration
	for i := range trips {
		trips[i] = exchange([]byte{0})
	}
	slices.Sort(trips[:])
	bulk := make([]byte, int(bitsPerSecond/8*0.25))
	return trips[2], 8 * float64(len(bulk)) / (exchange(bulk) - roundTrip).Seconds(), err
}
