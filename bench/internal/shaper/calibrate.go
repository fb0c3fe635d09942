package shaper

import (
	"io"
	"net"
	"slices"
	"time"
)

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
	var trips [5]time.Duration
	for i := range trips {
		trips[i], err = timeEcho(conn, []byte{0})
		if err != nil {
			return 0, 0, err
		}
	}
	slices.Sort(trips[:])
	median := trips[len(trips)/2]
	bulk := make([]byte, int(bitsPerSecond/8*0.25)) // It takes a quarter of a second to send.
	elapsed, err := timeEcho(conn, bulk)
	if err != nil {
		return 0, 0, err
	}
	return median, 8 * float64(len(bulk)) / (elapsed - roundTrip).Seconds(), nil
}

// timeEcho returns how long the data takes to go out and come back.
func timeEcho(conn net.Conn, data []byte) (time.Duration, error) {
	start := time.Now()
	go func() { _, _ = conn.Write(data) }() // The read below reports any failure.
	_, err := io.CopyN(io.Discard, conn, int64(len(data)))
	return time.Since(start), err
}
