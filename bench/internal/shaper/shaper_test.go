package shaper

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"runtime"
	"testing"
	"time"
)

// How much slower it is depends on the machine, and is for each run to report.
func TestALinkIsNeverFasterThanAsked(t *testing.T) {
	for roundTrip, bitsPerSecond := range map[time.Duration]float64{500 * time.Microsecond: 1e9, 30 * time.Millisecond: 5e6} {
		if measured, rate, err := Calibrate(roundTrip, bitsPerSecond); err != nil || measured < roundTrip || rate > bitsPerSecond || rate <= 0 {
			t.Errorf("asked for %v and %g bit/s, got %v and %g, %v", roundTrip, bitsPerSecond, measured, rate, err)
		}
	}
}

func TestItCarriesBytesWithoutAllocating(t *testing.T) {
	sent, got := make([]byte, 12<<20), make([]byte, 12<<20) // enough to go round a lane
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	source, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	go accept(source, func(conn net.Conn) { _, _ = conn.Write(sent) })
	s, err := Start(source.Addr().String(), 10*time.Millisecond, 1e9)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	conn, err := net.Dial("tcp", s.Address())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := io.ReadFull(conn, got); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("the bytes differ; %v", err)
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 32<<10 {
		t.Errorf("it allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}
