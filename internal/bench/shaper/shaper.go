// Package shaper relays TCP over loopback as a slower link would. It adds delay
// and limits the bandwidth each way. It has no loss and no slow start.
package shaper

import (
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
}

// Start listens on loopback. Close ends that, and connections end with their peers.
func Start(target string, roundTrip time.Duration, bitsPerSecond float64) (*Shaper, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Shaper{listener, target, roundTrip / 2, bitsPerSecond}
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

const packetMax = 64 << 10

type packet struct {
	buffer *[packetMax]byte
	size   int
	due    time.Time
}

var buffers = sync.Pool{New: func() any { return new([packetMax]byte) }}

// carry has each packet leave when the link is free of those before it, and arrive
// when its last bit would.
func (s *Shaper) carry(to, from net.Conn) {
	// A packet takes at most 2 ms, so that a receiver can work as the bytes arrive.
	most := int(min(max(s.bitsPerSecond/8*0.002, 1500), packetMax))
	flying := make(chan packet, 256+int(s.bitsPerSecond/8*s.oneWay.Seconds())/most)
	go func() {
		defer close(flying)
		for free := time.Now(); ; {
			buffer := buffers.Get().(*[packetMax]byte)
			n, err := from.Read(buffer[:most])
			if err != nil {
				return
			}
			if now := time.Now(); now.After(free) {
				free = now
			}
			free = free.Add(time.Duration(8 * float64(n) / s.bitsPerSecond * float64(time.Second)))
			flying <- packet{buffer, n, free.Add(s.oneWay)}
		}
	}()
	for p := range flying {
		sleepUntil(p.due)
		if _, err := to.Write(p.buffer[:p.size]); err != nil {
			_ = from.Close()
		}
		buffers.Put(p.buffer)
	}
	_ = to.(*net.TCPConn).CloseWrite()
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
