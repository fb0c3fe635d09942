package lockclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/internal/wire"
)

var errSilent = errors.New("the server has not answered")

// connect opens a link to the server. With a hello that has a key it resumes a membership.
func (p *Peer) connect(ctx context.Context, hello *lockproto.Hello) (socket *transport.LockSocket, welcome lockproto.Notice, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(p.open, func() { cancel(errClosed) })()
	if p.Limits.Silence > 0 {
		defer time.AfterFunc(p.Limits.Silence, func() { cancel(fmt.Errorf("gave up after %v", p.Limits.Silence)) }).Stop()
	}
	if socket, err = transport.DialLock(ctx, p.HTTP, p.URL, p.Token, transport.Limits{}); err == nil {
		if hello.Key == "" {
			hello.Label, hello.Address = p.label, p.address(socket.LocalAddr)
		}
		socket.SendJSON(hello)
		stop := context.AfterFunc(ctx, socket.Abort)
		err = socket.ReceiveJSON(&welcome)
		if stop(); cmp.Or(err, refusalIn(welcome), ctx.Err()) != nil {
			socket.Abort()
		}
	}
	if ctx.Err() != nil {
		err = while(context.Cause(ctx), errSilent)
	}
	return socket, welcome, cmp.Or(err, refusalIn(welcome))
}

// address is where others reach the listener. One on every interface is named by
// the interface that leads to the server.
func (p *Peer) address(local net.Addr) string {
	if p.listener == nil {
		return ""
	}
	address := p.listener.Addr().(*net.TCPAddr).AddrPort()
	if !address.Addr().Unmap().IsUnspecified() {
		return netip.AddrPortFrom(address.Addr().Unmap(), address.Port()).String()
	}
	if outward, ok := local.(*net.TCPAddr); ok {
		return netip.AddrPortFrom(outward.AddrPort().Addr().Unmap(), address.Port()).String()
	}
	return ""
}

func refusalIn(notice lockproto.Notice) error {
	if notice.Error == "" {
		return nil
	}
	return &transport.StatusError{Status: notice.Status, Detail: wire.Printable(notice.Error)}
}

// isFinal reports a refusal that waiting will not change.
func isFinal(err error) bool {
	refused, ok := errors.AsType[*transport.StatusError](err)
	return ok && refused.Status != http.StatusTooManyRequests && (refused.Status < http.StatusBadGateway || refused.Status > http.StatusGatewayTimeout)
}

// retryPause is random, so that members do not all come back at once.
func retryPause(ttl time.Duration) time.Duration {
	half := min(ttl/32, 250*time.Millisecond)
	return half + rand.N(half)
}

// keepLinked reads from the server, and mends the link for as long as the membership lasts.
func (m *membership) keepLinked(socket *transport.LockSocket) {
	for p := m.peer; socket != nil; socket = m.reconnect() {
		err := m.listen(socket)
		socket.Abort()
		p.mu.Lock()
		if m.socket = nil; !errors.Is(err, wire.ErrHangUp) {
			m.end(err)
		}
		m.lose()
		p.mu.Unlock()
	}
}

func (m *membership) listen(socket *transport.LockSocket) error {
	for {
		data, text, err := socket.Receive()
		if err == nil {
			err = m.hear(data, text)
		}
		if err != nil {
			return err
		}
	}
}

// hear takes the mutex.
func (m *membership) hear(data []byte, text bool) error {
	p := m.peer
	p.mu.Lock()
	defer p.mu.Unlock()
	if m.over {
		return nil
	}
	if text {
		return m.heed(data)
	}
	now := p.now()
	step, err := m.machine.Receive(now, data)
	if err == nil {
		m.heard, m.admitted = now.Mono, m.admitted || step.Event != lock.Ended
		p.traffic.add(data)
		m.follow(now, step)
	}
	return err
}

func (m *membership) heed(text []byte) error {
	var notice lockproto.Notice
	if json.Unmarshal(text, &notice) != nil {
		return wire.Malformed("a notice that is not JSON")
	}
	if m.mesh != nil {
		m.mesh.learn(notice.Peers)
	}
	if err := refusalIn(notice); isFinal(err) {
		return err
	}
	return nil
}

// reconnect returns nil once the membership is over.
func (m *membership) reconnect() *transport.LockSocket {
	p := m.peer
	for pause := time.Duration(0); m.alive.Err() == nil && p.sleep(m.alive, pause) == nil; pause = retryPause(p.TTL) {
		attempt, cancel := context.WithTimeout(m.alive, max(p.TTL/4, time.Second))
		socket, welcome, err := p.connect(attempt, &m.hello)
		cancel()
		if (err == nil || isFinal(err)) && m.resume(socket, welcome, err) {
			return socket
		}
	}
	return nil
}

// resume takes the mutex.
func (m *membership) resume(socket *transport.LockSocket, welcome lockproto.Notice, refusal error) bool {
	p := m.peer
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case refusal != nil:
		m.end(refusal)
	case m.over || welcome.ID != m.id:
		m.end(&ending{admitted: m.admitted})
		socket.Abort()
	default:
		now := p.now()
		m.socket, m.heard = socket, now.Mono
		m.follow(now, m.machine.Reconnected(now))
		return true
	}
	return false
}
