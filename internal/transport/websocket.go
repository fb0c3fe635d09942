package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/setmeet/setmeet/internal/wire"
)

// Subprotocol names a session on a WebSocket.
const Subprotocol = "setmeet.v1"

// Dial opens a session with the set at an http or https URL.
func Dial(ctx context.Context, client *http.Client, set *url.URL, token string, limits Limits) (*Link, error) {
	start := time.Now()
	var asked, answered atomic.Int64
	conn, err := dial(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteHeaders:         func() { asked.Store(int64(time.Since(start))) },
		GotFirstResponseByte: func() { answered.Store(int64(time.Since(start))) },
	}), client, set.JoinPath("intersect"), token, limits)
	if err != nil {
		return nil, err
	}
	link := newLink(ctx, newSocket(conn), limits)
	link.measure(max(time.Duration(answered.Load()-asked.Load()), 0))
	return link, nil
}

func dial(ctx context.Context, client *http.Client, to *url.URL, token string, limits Limits) (*websocket.Conn, error) {
	options := &websocket.DialOptions{HTTPClient: client, Subprotocols: []string{Subprotocol}, HTTPHeader: http.Header{}}
	if err := Authorize(options.HTTPHeader, token); err != nil {
		return nil, err
	}
	if limits.Silence > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limits.Silence, limits.ErrSilent())
		defer cancel()
	}

	//nolint:bodyclose // Dial has read and closed it
	conn, response, err := websocket.Dial(ctx, to.String(), options)
	switch {
	case err == nil && conn.Subprotocol() == Subprotocol:
		return conn, nil
	case err == nil:
		_ = conn.CloseNow()
		return nil, fmt.Errorf("this WebSocket does not speak %s", Subprotocol)
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case response != nil && response.StatusCode != http.StatusSwitchingProtocols:
		return nil, ResponseError(response)
	}
	return nil, RequestError(err)
}

func accept(w http.ResponseWriter, r *http.Request) (*websocket.Conn, error) {
	return websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{Subprotocol}, InsecureSkipVerify: true})
}

// Accept turns a request into a session's link. The caller has checked who may
// make it, from which origin. On an error, the request has been answered.
func Accept(ctx context.Context, w http.ResponseWriter, r *http.Request, limits Limits) (*Link, error) {
	conn, err := accept(w, r)
	if err != nil {
		return nil, err
	}
	return newLink(ctx, newSocket(conn), limits), nil
}

// A socket carries the frames as a byte stream in binary messages. It has no
// limit on a message, because nothing reads a whole one.
type socket struct {
	net.Conn
	drop context.CancelFunc
}

func newSocket(conn *websocket.Conn) socket {
	ctx, drop := context.WithCancel(context.Background())
	return socket{websocket.NetConn(ctx, conn, websocket.MessageBinary), drop}
}

func (s socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	var network net.Error
	if errors.As(err, &network) || websocket.CloseStatus(err) >= 0 {
		err = wire.ErrHangUp
	}
	return n, err
}

func (s socket) finish(failure error) error {
	defer s.drop()
	closed := make(chan error, 1)
	go func() { closed <- s.Close() }()
	briefly(closed)
	return failure
}
