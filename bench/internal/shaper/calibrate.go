package shaper

import (
	"io"
	"net"
	"slices"
	"time"
)

// Calibrate measures from outside how well this machine keeps to a link: the median of
// up to five round trips, and the rate of an echo that fills the link both ways. Its
// shaper is an ideal one, so that TCP's own ways, such as slow start, are in neither figure.
func Calibrate(link Link) (measured Link, err error) {
	echo, err := listenAndEcho()
	if err != nil {
		return Link{}, err
	}
	defer echo.Close()
	s, err := start(echo.Addr().String(), link, true)
	if err != nil {
		return Link{}, err
	}
	defer s.Close()
	conn, err := net.Dial("tcp", s.Address())
	if err != nil {
		return Link{}, err
	}
	defer conn.Close()
	// The first echo waits for the handshake.
	if _, err := timeEcho(conn, []byte{0}); err != nil {
		return Link{}, err
	}
	measured.RoundTrip, err = measureRoundTrip(conn, link)
	if err != nil {
		return Link{}, err
	}
	measured.BitsPerSecond, err = measureRate(conn, link)
	return measured, err
}

func listenAndEcho() (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go accept(listener, func(conn net.Conn) { _, _ = io.Copy(conn, conn) })
	return listener, nil
}

// measureRoundTrip leaves out the time that its one packet takes to send, each way.
func measureRoundTrip(conn net.Conn, link Link) (time.Duration, error) {
	var trips []time.Duration
	start := time.Now()
	for len(trips) < 5 && time.Since(start) < time.Second {
		trip, err := timeEcho(conn, []byte{0})
		if err != nil {
			return 0, err
		}
		trips = append(trips, trip-2*link.timeToSend(1))
	}
	slices.Sort(trips)
	return trips[len(trips)/2], nil
}

// measureRate counts the packets' headers, as a link's rate does. The echo takes about
// a quarter of a second to send.
func measureRate(conn net.Conn, link Link) (float64, error) {
	segments := min(max(link.bytesIn(time.Second/4), segmentBytes), 32<<20) / segmentBytes
	elapsed, err := timeEcho(conn, make([]byte, segments*segmentBytes))
	if err != nil {
		return 0, err
	}
	// The last packet is sent once more, on its way back.
	bits := 8 * float64(segments+1) * (segmentBytes + headerBytes)
	return bits / (elapsed - link.RoundTrip).Seconds(), nil
}

// timeEcho returns how long the data takes to go out and come back.
func timeEcho(conn net.Conn, data []byte) (time.Duration, error) {
	start := time.Now()
	go func() { _, _ = conn.Write(data) }() // The read below reports any failure.
	_, err := io.CopyN(io.Discard, conn, int64(len(data)))
	return time.Since(start), err
}
