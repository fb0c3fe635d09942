// Package transport carries sessions over WebSockets and remote shells. It adds
// what needs a clock: keepalives, time limits, and the round trip.
package transport

import (
	"bufio"
	"context"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/wire"
)

const (
	// keepaliveEvery is short because a side does not know its peer's patience.
	keepaliveEvery = 200 * time.Millisecond
	// farewellMax is the longest wait on a peer once a session is over.
	farewellMax = time.Second
)

// These are the failures that only a link has.
const (
	CodeSilent      failure.Code = "silent"       // The peer is past the limit on silence.
	CodeTooLong     failure.Code = "too-long"     // The session is past its total limit.
	CodeRemoteShell failure.Code = "remote-shell" // setmeet could not be started on the other host.
)

// Limits bound a session's time. Zero means no limit.
type Limits struct {
	// Silence is how long this side waits for a peer that sends nothing at all.
	Silence time.Duration
	// Total is how long it bears with a peer that shows signs of life and never finishes.
	Total time.Duration
}

// DefaultLimits suit sets of any size that fits in memory.
var DefaultLimits = Limits{Silence: 30 * time.Second, Total: time.Hour}

// ErrSilent is the error for a peer past the limit on silence.
func (l Limits) ErrSilent() error {
	return failure.New(CodeSilent, "the peer showed no sign of life for %v", l.Silence).Advise("{timeout} sets that limit")
}

func errTooLong(total time.Duration) error {
	return failure.New(CodeTooLong, "the session has not ended after %v", total).Advise("{max-time} sets that limit")
}

// A stream is what a Link runs on.
type stream interface {
	io.ReadWriter
	// finish releases the stream. It is told why the session failed, if it did,
	// and returns that with whatever it can add.
	finish(reason error) error
}

// A Link is a session's byte stream. It keeps answering for its owner, so a side
// that is busy for minutes is not taken for dead.
type Link struct {
	// KeyColumns are the names of a stored set's key columns, if Dial was told them.
	KeyColumns []string

	// BeforeWrite, if it is set, can keep a frame from being sent.
	BeforeWrite func() error

	stream stream
	limits Limits
	start  time.Time
	heard  atomic.Int64 // when the last byte arrived, after start
	probe  probe

	// isPrompting, if it is set, reports whether the login is waiting for a person.
	isPrompting func() bool

	sent, received, messages atomic.Int64

	open   context.Context // ends with Close or the total limit
	close  context.CancelCauseFunc
	alive  context.Context // and also once the peer can say no more
	frames chan []byte
	unread []byte

	sending chan struct{}  // held for each frame
	signals chan wire.Kind // pings and pongs to send
}

func newLink(ctx context.Context, s stream, limits Limits) *Link {
	l := &Link{
		stream: s, limits: limits, start: time.Now(),
		frames: make(chan []byte, 2), sending: make(chan struct{}, 1), signals: make(chan wire.Kind, 2),
	}
	l.open, l.close = context.WithCancelCause(ctx)
	alive, gone := context.WithCancelCause(l.open)
	l.alive = alive
	go func() {
		gone(l.receive())
		close(l.frames)
	}()
	go l.keepAlive()
	return l
}

// Context ends when work for this session is no longer of use.
func (l *Link) Context() context.Context { return l.alive }

// Heard reports whether the peer has shown any sign of life yet.
func (l *Link) Heard() bool { return l.heard.Load() > 0 }

// Traffic returns the bytes of the frames so far and the messages that they have
// completed, without keepalives.
func (l *Link) Traffic() (sent, received int64, messages int) {
	return l.sent.Load(), l.received.Load(), int(l.messages.Load())
}

func (l *Link) count(bytes *atomic.Int64, frame []byte) {
	bytes.Add(int64(len(frame)))
	if wire.Kind(frame[0]) == wire.Last {
		l.messages.Add(1)
	}
}

// Read returns the peer's frames, less its keepalives.
func (l *Link) Read(p []byte) (n int, err error) {
	if len(l.unread) == 0 {
		l.unread, err = l.ReadFrame()
		if err != nil {
			return 0, err
		}
	}
	n = copy(p, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}

// ReadFrame returns the peer's next frame whole. It must not follow a Read of part of one.
func (l *Link) ReadFrame() ([]byte, error) {
	frame, err := await(l, l.frames)
	if err != nil {
		return nil, err
	}
	if frame == nil {
		return nil, context.Cause(l.alive)
	}
	l.count(&l.received, frame)
	return frame, nil
}

// Write sends one whole frame. After an error, frame must not be changed.
func (l *Link) Write(frame []byte) (int, error) {
	if err := context.Cause(l.alive); err != nil {
		return 0, err
	}
	if l.BeforeWrite != nil {
		if err := l.BeforeWrite(); err != nil {
			return 0, err
		}
	}
	writeErr, err := await(l, l.sendSoon(frame))
	if writeErr == nil && err == nil {
		l.count(&l.sent, frame)
		return len(frame), nil
	}
	if writeErr != nil {
		// The peer has left. What it said last explains more than a broken pipe.
		err = wire.ErrHangUp
		briefly(l.alive.Done())
	}
	if cause := context.Cause(l.alive); cause != nil {
		err = cause
	}
	return 0, err
}

// Close ends the link. It is told why the session failed, if it did, and
// returns that with whatever the transport knows about the cause.
func (l *Link) Close(reason error) error {
	l.close(net.ErrClosed)
	return l.stream.finish(reason)
}

// await receives from c, for as long as the peer shows signs of life.
func await[T any](l *Link, c <-chan T) (none T, err error) {
	since := time.Since(l.start)
	prompting := false
	for {
		var silent <-chan time.Time
		if l.limits.Silence > 0 {
			// A shorter limit would end between a busy peer's keepalives.
			limit := max(l.limits.Silence, 2*keepaliveEvery)
			silentSince := max(since, time.Duration(l.heard.Load()))
			left := silentSince + limit - time.Since(l.start)
			if left <= 0 {
				return none, l.limits.ErrSilent()
			}
			if l.isLoggingIn() {
				left = min(left, keepaliveEvery) // A prompt may come and go within the limit.
			}
			silent = time.After(left)
		}
		select {
		case value := <-c:
			return value, nil
		case <-l.open.Done():
			return none, context.Cause(l.open)
		case <-silent:
		}
		// Time at a prompt is not the peer's silence, and the answer may have come only just now.
		wasPrompting := prompting
		prompting = l.isLoggingIn() && l.isPrompting()
		if prompting || wasPrompting {
			since = time.Since(l.start)
		}
	}
}

// isLoggingIn reports whether a remote shell has yet to bring the peer's first byte.
func (l *Link) isLoggingIn() bool { return l.isPrompting != nil && !l.Heard() }

// briefly waits for c, but no longer than a peer that is leaving is worth.
func briefly[T any](c <-chan T) {
	select {
	case <-c:
	case <-time.After(farewellMax):
	}
}

// sendSoon does not block, because not every stream's Write can be interrupted.
func (l *Link) sendSoon(frame []byte) <-chan error {
	sent := make(chan error, 1)
	go func() {
		l.sending <- struct{}{}
		_, err := l.stream.Write(frame)
		<-l.sending
		sent <- err
	}()
	return sent
}

// signal drops a ping or pong that a flooding peer leaves no room for.
func (l *Link) signal(kind wire.Kind) {
	select {
	case l.signals <- kind:
	default:
	}
}

func (l *Link) keepAlive() {
	if l.limits.Total > 0 {
		defer time.AfterFunc(l.limits.Total, func() {
			l.close(errTooLong(l.limits.Total))
		}).Stop()
	}
	var sent <-chan error // Only one signal is under way at a time.
	due := time.NewTicker(keepaliveEvery)
	defer due.Stop()
	for signals := l.signals; ; {
		select {
		case <-l.open.Done():
			return
		case <-sent: //nolint:errcheck // a failure shows in the session's own reads and writes
			sent = nil
			signals = l.signals
		case kind := <-signals:
			sent = l.sendSoon([]byte{byte(kind)})
			signals = nil
			// A ping or a pong is a sign of life too. Each signal holds a packet of TCP's window
			// for a round trip, and sessions are planned to leave room for only one.
			due.Reset(keepaliveEvery)
		case <-due.C:
			if len(l.signals) == 0 {
				l.signal(wire.Keepalive)
			}
		}
	}
}

// receive returns why the peer's frames came to an end.
func (l *Link) receive() error {
	source := bufio.NewReader(lifeReader{l})
	var payload []byte
	for {
		kind, read, err := wire.ReadFrame(source, payload)
		if err != nil {
			return err
		}
		payload = read
		switch kind {
		case wire.Ping:
			l.signal(wire.Pong)
		case wire.Pong:
			l.receivePong()
		case wire.Last, wire.Part:
			select {
			case l.frames <- wire.AppendFrame(nil, kind, payload):
			case <-l.open.Done():
			}
		}
		if err := context.Cause(l.open); err != nil {
			return err
		}
	}
}

// A lifeReader counts every byte as a sign of life: on a slow link, one frame may
// take longer than the limit.
type lifeReader struct{ *Link }

func (l lifeReader) Read(p []byte) (int, error) {
	n, err := l.stream.Read(p)
	if n > 0 {
		l.heard.Store(int64(time.Since(l.start)))
	}
	return n, err
}
