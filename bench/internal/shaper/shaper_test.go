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
	for _, link := range []Link{{500 * time.Microsecond, 1e9}, {30 * time.Millisecond, 5e6}, {0, 100e3}} {
		measured, err := Calibrate(link)
		if err != nil || measured.RoundTrip < link.RoundTrip || measured.BitsPerSecond > link.BitsPerSecond || measured.BitsPerSecond <= 0 {
			t.Errorf("asked for %v, got %v, %v", link, measured, err)
		}
	}
}

// The handshake takes one round trip, and 100 kB take three more. The echo of the last
// window, which the way back has earned too, is in that count.
func TestEveryConnectionStartsSlowly(t *testing.T) {
	link := Link{20 * time.Millisecond, 1e9}
	echo, err := listenAndEcho()
	if err != nil {
		t.Fatal(err)
	}
	defer echo.Close()
	s, err := Start(echo.Addr().String(), link)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for range 4 { // The later ones get lanes that have been used.
		dialed := time.Now()
		conn, err := net.Dial("tcp", s.Address())
		if err != nil {
			t.Fatal(err)
		}
		_, err = timeEcho(conn, make([]byte, 100_000))
		if took := time.Since(dialed); err != nil || took < 4*link.RoundTrip {
			t.Errorf("it took %v; %v", took, err)
		}
		_ = conn.Close()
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
	s, err := Start(source.Addr().String(), Link{10 * time.Millisecond, 1e9})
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
