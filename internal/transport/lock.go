package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/setmeet/setmeet/internal/wire"
)

const (
	memberMessageMax = 1 << 10
	serverMessageMax = 4 << 20 // the status of a full lock fits
	backlogMax       = 4 << 20
	lockFarewellMax  = 2 * time.Second
)

// A LockSocket is a lock's WebSocket: a binary message is a packet, and a text
// message is JSON. Sending never blocks, so a peer that has stopped reading can
// hold up neither a lock nor a lease's timer. It loses its link instead.
type LockSocket struct {
	// LocalAddr is where a dialed socket comes from.
	LocalAddr net.Addr

	conn    *websocket.Conn
	ctx     context.Context
	abort   context.CancelFunc
	message bytes.Buffer
	ready   chan struct{}

	mu      sync.Mutex
	queue   []queued
	backlog int // bytes
	closing bool
}

type queued struct {
	kind websocket.MessageType
	data []byte
}

// DialLock opens the socket of the lock at an http or https URL. ctx is for the dialing alone.
func DialLock(ctx context.Context, client *http.Client, lock *url.URL, token string, limits Limits) (*LockSocket, error) {
	var local net.Addr
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { local = got.Conn.LocalAddr() }})
	conn, _, err := dial(ctx, client, lock.JoinPath("join"), token, limits)
	if err != nil {
		return nil, err
	}
	s := newLockSocket(conn, serverMessageMax)
	s.LocalAddr = local
	return s, nil
}

// AcceptLock is to DialLock as Accept is to Dial.
func AcceptLock(w http.ResponseWriter, r *http.Request) (*LockSocket, error) {
	conn, err := accept(w, r)
	if err != nil {
		return nil, err
	}
	return newLockSocket(conn, memberMessageMax), nil
}

func newLockSocket(conn *websocket.Conn, messageMax int64) *LockSocket {
	conn.SetReadLimit(messageMax)
	s := &LockSocket{conn: conn, ready: make(chan struct{}, 1)}
	s.ctx, s.abort = context.WithCancel(context.Background())
	go s.write()
	return s
}

// Receive returns the next message, which is valid until the next call.
func (s *LockSocket) Receive() (data []byte, text bool, err error) {
	kind, reader, err := s.conn.Reader(s.ctx)
	if s.message.Reset(); err == nil {
		_, err = s.message.ReadFrom(reader)
	}
	if err != nil {
		return nil, false, wire.ErrHangUp
	}
	return s.message.Bytes(), kind == websocket.MessageText, nil
}

// ReceiveJSON reads a message that must be text.
func (s *LockSocket) ReceiveJSON(value any) error {
	data, text, err := s.Receive()
	if err == nil && (!text || json.Unmarshal(data, value) != nil) {
		return wire.Malformed("a first message that is not the JSON of a lock's socket")
	}
	return err
}

// Send queues a packet, which the caller must not change.
func (s *LockSocket) Send(packet []byte) { s.add(queued{websocket.MessageBinary, packet}) }

// SendJSON queues a text message.
func (s *LockSocket) SendJSON(value any) {
	text, _ := json.Marshal(value) // plain fields cannot fail
	s.add(queued{websocket.MessageText, text})
}

func (s *LockSocket) add(message queued) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closing:
	case s.backlog > backlogMax:
		s.abort()
	default:
		s.queue, s.backlog = append(s.queue, message), s.backlog+len(message.data)+32 // and its place in the queue
		s.wake()
	}
}

// Close ends the link once what is queued has been sent, or soon if it cannot be.
func (s *LockSocket) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closing {
		s.closing = true
		s.wake()
		time.AfterFunc(lockFarewellMax, s.abort)
	}
}

// Abort ends the link at once.
func (s *LockSocket) Abort() { s.abort() }

// Done is closed when the link has ended, after Close or Abort.
func (s *LockSocket) Done() <-chan struct{} { return s.ctx.Done() }

func (s *LockSocket) wake() {
	select {
	case s.ready <- struct{}{}:
	default:
	}
}

func (s *LockSocket) write() {
	defer s.conn.CloseNow() //nolint:errcheck // it may be closed already
	defer s.abort()
	var batch []queued
	for closing := false; !closing; {
		select {
		case <-s.ready:
		case <-s.ctx.Done():
			return
		}
		s.mu.Lock()
		batch, s.queue, s.backlog, closing = s.queue, batch[:0], 0, s.closing
		s.mu.Unlock()
		for _, message := range batch {
			if s.conn.Write(s.ctx, message.kind, message.data) != nil {
				return
			}
		}
	}
	_ = s.conn.Close(websocket.StatusNormalClosure, "") // its answer shows that all has been read
}
