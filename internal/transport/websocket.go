package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/setmeet/setmeet/internal/wire"
)

// Subprotocol names a session on a WebSocket.
const Subprotocol = "setmeet.v1"

// KeyColumnsHeader gives, in the answer to a session's handshake, the names of the set's
// key columns. So they are those of the very version that the session is with.
const KeyColumnsHeader = "Setmeet-Key-Columns"

// EncodeColumns returns the value of KeyColumnsHeader: the escaped names, between commas.
func EncodeColumns(names []string) string {
	var escaped []string
	for _, name := range names {
		escaped = append(escaped, url.PathEscape(name))
	}
	return strings.Join(escaped, ",")
}

func decodeColumns(value string) (names []string) {
	if value == "" {
		return nil
	}
	for escaped := range strings.SplitSeq(value, ",") {
		name, _ := url.PathUnescape(escaped) // A name that is left empty matches no column.
		names = append(names, name)
	}
	return names
}

// Dial opens a session with the set at an http or https URL.
func Dial(ctx context.Context, client *http.Client, set *url.URL, token string, limits Limits) (*Link, error) {
	start := time.Now()
	var asked, answered atomic.Int64
	writes := new(gatherer)
	conn, header, err := dial(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteHeaders:         func() { asked.Store(int64(time.Since(start))) },
		GotFirstResponseByte: func() { answered.Store(int64(time.Since(start))) },
	}), writes.underClient(client), set.JoinPath("intersect"), token, limits)
	if err != nil {
		return nil, err
	}
	link := newLink(ctx, newSocket(conn, writes), limits)
	link.KeyColumns = decodeColumns(header.Get(KeyColumnsHeader))
	link.measure(max(time.Duration(answered.Load()-asked.Load()), 0))
	return link, nil
}

func dial(ctx context.Context, client *http.Client, to *url.URL, token string, limits Limits) (*websocket.Conn, http.Header, error) {
	options := &websocket.DialOptions{HTTPClient: client, Subprotocols: []string{Subprotocol}, HTTPHeader: http.Header{}}
	if err := Authorize(options.HTTPHeader, token); err != nil {
		return nil, nil, err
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
		return conn, response.Header, nil
	case err == nil:
		_ = conn.CloseNow()
		return nil, nil, fmt.Errorf("this WebSocket does not speak %s", Subprotocol)
	case ctx.Err() != nil:
		return nil, nil, context.Cause(ctx)
	case response != nil && response.StatusCode != http.StatusSwitchingProtocols:
		return nil, nil, ResponseError(response)
	}
	return nil, nil, RequestError(err)
}

func accept(w http.ResponseWriter, r *http.Request) (*websocket.Conn, error) {
	return websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{Subprotocol}, InsecureSkipVerify: true})
}

// Accept turns a request into a session's link. The caller has checked who may
// make it, from which origin. On an error, the request has been answered.
func Accept(ctx context.Context, w http.ResponseWriter, r *http.Request, limits Limits) (*Link, error) {
	writes := new(gatherer)
	conn, err := accept(writes.underServer(w), r)
	if err != nil {
		return nil, err
	}
	return newLink(ctx, newSocket(conn, writes), limits), nil
}

// A socket carries the frames as a byte stream in binary messages. It has no
// limit on a message, because nothing reads a whole one.
type socket struct {
	net.Conn
	drop   context.CancelFunc
	writes *gatherer
}

func newSocket(conn *websocket.Conn, writes *gatherer) socket {
	ctx, drop := context.WithCancel(context.Background())
	return socket{websocket.NetConn(ctx, conn, websocket.MessageBinary), drop, writes}
}

func (s socket) Write(p []byte) (int, error) {
	s.writes.expect(len(p))
	return s.Conn.Write(p)
}

func (s socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	var network net.Error
	if errors.As(err, &network) || websocket.CloseStatus(err) >= 0 {
		err = wire.ErrHangUp
	}
	return n, err
}

func (s socket) finish(reason error) error {
	defer s.drop()
	closed := make(chan error, 1)
	go func() { closed <- s.Close() }()
	briefly(closed)
	return reason
}
