package transport

import (
	"bufio"
	"cmp"
	"io"
	"net"
	"net/http"
	"sync/atomic"
)

// packetBytes is the most data in a packet of TCP over Ethernet.
const packetBytes = 1448

// A gatherer lies under a WebSocket, and writes each message to the connection in one piece.
//
// The library writes 4,096 bytes at a time, and TCP sends each write at once, in two full
// packets and a short one. Its window counts packets. So a message that was planned to
// fill the window would spill over it, and wait a whole round trip.
type gatherer struct {
	to io.Writer
	// expected is the size of the message that is being written, or 0.
	expected atomic.Int64
	held     []byte // The library's lock on writing guards it.
}

// expect is told the size of the next message.
func (g *gatherer) expect(bytes int) {
	if bytes > packetBytes {
		g.expected.Store(int64(bytes))
	}
}

func (g *gatherer) Write(p []byte) (int, error) {
	expected := g.expected.Load()
	if expected == 0 {
		return g.to.Write(p)
	}
	g.held = append(g.held, p...)
	if int64(len(g.held)) < expected {
		return len(p), nil
	}
	g.expected.Store(0)
	_, err := g.to.Write(g.held)
	g.held = g.held[:0]
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

// underClient returns a copy of the client, whose upgraded connection writes through g.
func (g *gatherer) underClient(client *http.Client) *http.Client {
	copied := *cmp.Or(client, http.DefaultClient)
	copied.Transport = gatheringTransport{cmp.Or(copied.Transport, http.DefaultTransport), g}
	return &copied
}

type gatheringTransport struct {
	http.RoundTripper
	gatherer *gatherer
}

func (t gatheringTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if conn, upgraded := response.Body.(io.ReadWriteCloser); upgraded {
		t.gatherer.to = conn
		response.Body = struct {
			io.ReadCloser
			io.Writer
		}{conn, t.gatherer}
	}
	return response, nil
}

// underServer returns a writer whose hijacked connection writes through g.
func (g *gatherer) underServer(w http.ResponseWriter) http.ResponseWriter {
	hijacker, ok := w.(http.Hijacker)
	if !ok {
		return w // The library looks further for one, or else explains.
	}
	return gatheringResponse{w, hijacker, g}
}

type gatheringResponse struct {
	http.ResponseWriter
	hijacker http.Hijacker
	gatherer *gatherer
}

func (r gatheringResponse) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := r.hijacker.Hijack()
	if err != nil {
		return nil, nil, err
	}
	r.gatherer.to = conn
	return conn, bufio.NewReadWriter(buffers.Reader, bufio.NewWriter(r.gatherer)), buffers.Flush()
}
