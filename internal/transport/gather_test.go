package transport

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/setmeet/setmeet/internal/wire"
)

// A measuredConn notes its largest write.
type measuredConn struct {
	net.Conn
	largest *atomic.Int64
}

func (c measuredConn) Write(p []byte) (int, error) {
	c.largest.Store(max(c.largest.Load(), int64(len(p))))
	return c.Conn.Write(p)
}

type measuredListener struct {
	net.Listener
	largest *atomic.Int64
}

func (l measuredListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return measuredConn{conn, l.largest}, err
}

func TestAFrameReachesTCPInOneWrite(t *testing.T) {
	t.Parallel()
	var byClient, byServer atomic.Int64
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		link, err := Accept(t.Context(), w, r, DefaultLimits)
		for err == nil {
			var payload []byte
			_, payload, err = wire.ReadFrame(link, nil)
			if err == nil {
				_, err = link.Write(wire.AppendFrame(nil, wire.Last, payload))
			}
		}
	}))
	server.Listener = measuredListener{server.Listener, &byServer}
	server.Start()
	defer server.Close()
	client := &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return measuredConn{conn, &byClient}, err
	}}}
	link, err := Dial(t.Context(), client, &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}, "", DefaultLimits)
	if err != nil {
		t.Fatal(err)
	}
	defer link.Close(nil)
	// Some of the sizes end just at the library's buffer, with or without their header.
	for _, size := range []int{0, 1500, 4085, 4090, 4093, 4094, 8189, 13_000, wire.MaxPayload} {
		frame := wire.AppendFrame(nil, wire.Last, bytes.Repeat([]byte{7}, size))
		if _, err := link.Write(frame); err != nil {
			t.Fatal(err)
		}
		echo := make([]byte, len(frame))
		if _, err := io.ReadFull(link, echo); err != nil || !bytes.Equal(echo, frame) {
			t.Fatalf("%d bytes came back changed; %v", size, err)
		}
		if min(byClient.Load(), byServer.Load()) < int64(len(frame)) {
			t.Errorf("%d bytes left the client in writes of up to %d, and the server of %d", len(frame), byClient.Load(), byServer.Load())
		}
	}
}
