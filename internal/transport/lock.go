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
	// memberMessageMax limits the bytes of a message from a member or a watcher.
	memberMessageMax = 1 << 10
	// serverMessageMax limits a message from the server. The status of a full lock fits.
	serverMessageMax = 4 << 20
	// backlogMax is how many bytes may wait to be sent before the link is dropped.
	backlogMax = 4 << 20
	// queuedOverhead is what a message's place in the queue adds to the backlog.
	queuedOverhead = 32
	// lockCloseMax is how long Close waits for the queue to be sent.
	lockCloseMax = 2 * time.Second
)

// A LockSocket is a lock's WebSocket: a binary message is a packet, and a text
// message is JSON. Sending never blocks, so a peer that has stopped reading can
// hold up neither a lock nor a lease's timer. It loses its link instead.
type LockSocket struct {
	// LocalAddr is where a dialed socket comes from.
	LocalAddr net.Addr

	conn    *websocket.Conn
	ctx     context.Context // ctx ends with the link.
	abort   context.CancelFunc
	message bytes.Buffer  // message holds the last one received.
	ready   chan struct{} // ready wakes the goroutine that writes.

	mu      sync.Mutex
	queue   []queued
	backlog int // backlog is the size of the queue in bytes.
	closing bool
}

// A queued message waits to be sent.
type queued struct {
	kind websocket.MessageType
	data []byte
}

// DialLock opens the socket of the lock at an http or https URL. ctx is for the dialing alone.
func DialLock(ctx context.Context, client *http.Client, lock *url.URL, token string, limits Limits) (*LockSocket, error) {
	var local net.Addr
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(got httptrace.GotConnInfo) { local = got.Conn.LocalAddr() },
	})
	conn, _, err := dial(ctx, client, lock.JoinPath("join"), token, limits)
	if err != nil {
		return nil, err
	}
	s := newLockSocket(conn, serverMessageMax)
	s.LocalAddr = local
	return s, nil
}

// AcceptLock answers the request that DialLock makes.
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
	go s.writeQueued()
	return s
}

// Receive returns the next message, which is valid until the next call. Its only
// error is wire.ErrHangUp.
func (s *LockSocket) Receive() (data []byte, isText bool, err error) {
	kind, reader, err := s.conn.Reader(s.ctx)
	if err != nil {
		return nil, false, wire.ErrHangUp
	}
	s.message.Reset()
	if _, err := s.message.ReadFrom(reader); err != nil {
		return nil, false, wire.ErrHangUp
	}
	return s.message.Bytes(), kind == websocket.MessageText, nil
}

// ReceiveJSON reads a message that must be text.
func (s *LockSocket) ReceiveJSON(value any) error {
	data, isText, err := s.Receive()
	if err != nil {
		return err
	}
	if !isText || json.Unmarshal(data, value) != nil {
		return wire.Malformed("a first message that is not the JSON of a lock's socket")
	}
	return nil
}

// Send queues a packet, which the caller must not change.
func (s *LockSocket) Send(packet []byte) { s.enqueue(queued{websocket.MessageBinary, packet}) }

// SendJSON queues a text message.
func (s *LockSocket) SendJSON(value any) {
	text, _ := json.Marshal(value) // The lock's messages have only plain fields, which cannot fail.
	s.enqueue(queued{websocket.MessageText, text})
}

func (s *LockSocket) enqueue(message queued) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return
	}
	if s.backlog > backlogMax {
		s.abort()
		return
	}
	s.queue = append(s.queue, message)
	s.backlog += len(message.data) + queuedOverhead
	s.wakeWriter()
}

// Close ends the link once what is queued has been sent, or soon if it cannot be.
func (s *LockSocket) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closing {
		s.closing = true
		s.wakeWriter()
		time.AfterFunc(lockCloseMax, s.abort)
	}
}

// Abort ends the link at once.
func (s *LockSocket) Abort() { s.abort() }

// Done is closed when the link has ended, after Close or Abort.
func (s *LockSocket) Done() <-chan struct{} { return s.ctx.Done() }

func (s *LockSocket) wakeWriter() {
	select {
	case s.ready <- struct{}{}:
	default:
	}
}

// writeQueued sends the queue in batches, until the link is closed or fails.
func (s *LockSocket) writeQueued() {
	defer s.conn.CloseNow() //nolint:errcheck // It may be closed already.
	defer s.abort()
	var batch []queued
	closing := false
	for !closing {
		select {
		case <-s.ready:
		case <-s.ctx.Done():
			return
		}
		s.mu.Lock()
		batch, s.queue = s.queue, batch[:0] // The two slices take turns, so that neither is allocated again.
		s.backlog = 0
		closing = s.closing
		s.mu.Unlock()
		for _, message := range batch {
			if err := s.conn.Write(s.ctx, message.kind, message.data); err != nil {
				return
			}
		}
	}
	_ = s.conn.Close(websocket.StatusNormalClosure, "") // Its answer shows that all has been read.
}
