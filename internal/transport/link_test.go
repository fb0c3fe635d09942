package transport

import (
	"bytes"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/setmeet/setmeet/internal/wire"
)

// These run on synctest's clock, so minutes pass at once and exactly.

var frame = wire.AppendFrame(nil, wire.Last, []byte("hello"))

// linked returns a link on a pipe, and the pipe's other end.
func linked(t *testing.T) (*Link, net.Conn) {
	t.Helper()
	near, far := net.Pipe()
	t.Cleanup(func() { near.Close(); far.Close() })
	return Over(t.Context(), near, near, DefaultLimits), far
}

func TestABusyPeerIsNotTimedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link, far := linked(t)
		peer := Over(t.Context(), far, far, DefaultLimits)
		const frames = 10 // more than a link buffers
		go func() {
			time.Sleep(10 * time.Minute)
			_, _ = io.CopyN(io.Discard, peer, int64(frames*len(frame)))
			time.Sleep(10 * time.Minute)
			_, _ = peer.Write(frame)
		}()
		for range frames {
			if _, err := link.Write(frame); err != nil {
				t.Fatal(err)
			}
		}
		got := make([]byte, len(frame))
		if _, err := io.ReadFull(link, got); err != nil || !bytes.Equal(got, frame) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestAPongPutsOffTheKeepalive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, far := linked(t)
		time.Sleep(keepaliveEvery * 3 / 4)
		if _, err := far.Write([]byte{byte(wire.Ping)}); err != nil {
			t.Fatal(err)
		}
		start := time.Now()
		for i, want := range []wire.Kind{wire.Pong, wire.Keepalive, wire.Keepalive} {
			kind, _, err := wire.ReadFrame(far, nil)
			if err != nil || kind != want || time.Since(start) != time.Duration(i)*keepaliveEvery {
				t.Fatalf("got frame %v and %v after %v, want frame %v", kind, err, time.Since(start), want)
			}
		}
	})
}

func TestBadPeers(t *testing.T) {
	drip := func(data []byte, pause time.Duration) func(net.Conn) {
		return func(far net.Conn) {
			for i := 0; far.SetWriteDeadline(time.Time{}) == nil; i++ {
				_, _ = far.Write([]byte{data[i%len(data)]})
				_ = far.SetReadDeadline(time.Now().Add(pause))
				_, _ = io.Copy(io.Discard, far)
			}
		}
	}
	for name, c := range map[string]struct {
		peer  func(net.Conn)
		write bool
		want  string
		after time.Duration
	}{
		"silent":        {peer: func(net.Conn) {}, want: "no sign of life for 30s", after: 30 * time.Second},
		"never reads":   {peer: func(net.Conn) {}, write: true, want: "no sign of life for 30s", after: 30 * time.Second},
		"never ends":    {peer: drip([]byte{byte(wire.Keepalive)}, 20*time.Second), want: "not ended after 1h", after: time.Hour},
		"slow":          {peer: drip(frame, 20*time.Second), after: time.Duration(len(frame)-1) * 20 * time.Second},
		"hangs up":      {peer: func(far net.Conn) { _, _ = far.Write(frame[:3]); far.Close() }, want: "hung up"},
		"says why":      {peer: func(far net.Conn) { _, _ = far.Write(wire.ErrorFrame(errors.New("no\x1b"))); far.Close() }, write: true, want: "the peer says: no\ufffd"},
		"another thing": {peer: func(far net.Conn) { _, _ = far.Write([]byte("SSH-2.0\r\n")) }, want: `it sent "SSH-2.0"`},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				link, far := linked(t)
				go c.peer(far)
				start := time.Now()
				use := link.Read
				if c.write {
					use = link.Write
				}
				_, err := use(bytes.Clone(frame))
				if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) || time.Since(start) != c.after {
					t.Errorf("got %v after %v, want %q after %v", err, time.Since(start), c.want, c.after)
				}
			})
		})
	}
}

func TestSilenceCountsFromTheEndOfAPrompt(t *testing.T) {
	for _, prompt := range []time.Duration{0, 20 * time.Second, 10 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			link, _ := linked(t)
			start := time.Now()
			link.isPrompting = func() bool { return time.Since(start) < prompt }
			_, err := link.Read(make([]byte, 1))
			took := time.Since(start)
			if err == nil || took != prompt+DefaultLimits.Silence {
				t.Errorf("after a prompt of %v: got %v after %v", prompt, err, took)
			}
		})
	}
}

func TestRoundTripLeavesOutTheLogin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link, far := linked(t)
		link.measure(0)
		go func() {
			for delay := 150 * time.Millisecond; ; delay = 7 * time.Millisecond {
				kind, _, err := wire.ReadFrame(far, nil)
				if err != nil {
					return
				}
				if kind == wire.Ping {
					time.Sleep(delay)
					_, _ = far.Write([]byte{byte(wire.Pong)})
				}
			}
		}()
		for _, want := range []time.Duration{100 * time.Millisecond, 7 * time.Millisecond} {
			time.Sleep(100 * time.Millisecond)
			if got := link.RoundTrip(); got != want {
				t.Errorf("got %v, want %v", got, want)
			}
		}
	})
}
