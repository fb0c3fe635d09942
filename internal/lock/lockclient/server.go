package lockclient

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/internal/wire"
)

var errSilent = errors.New("the server has not answered")

// connect opens a link to the server, and returns it with the server's welcome. A
// hello that has a key resumes a membership. Any other gets this peer's label and address.
func (p *Peer) connect(ctx context.Context, hello *lockproto.Hello) (*transport.LockSocket, lockproto.Notice, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stopWatching := context.AfterFunc(p.open, func() { cancel(errClosed) })
	defer stopWatching()
	if p.Limits.Silence > 0 {
		timeout := time.AfterFunc(p.Limits.Silence, func() { cancel(gaveUpAfter(p.Limits.Silence)) })
		defer timeout.Stop()
	}

	var welcome lockproto.Notice
	socket, err := transport.DialLock(ctx, p.HTTP, p.URL, p.Token, transport.Limits{})
	if err == nil {
		welcome, err = p.greet(ctx, socket, hello)
	}
	if ctx.Err() != nil {
		err = withTrouble(context.Cause(ctx), errSilent)
	}
	if err != nil && socket != nil {
		socket.Abort()
	}
	return socket, welcome, err
}

// greet sends the hello, and returns the welcome or the refusal that answers it.
func (p *Peer) greet(ctx context.Context, socket *transport.LockSocket, hello *lockproto.Hello) (lockproto.Notice, error) {
	if hello.Key == "" {
		hello.Label = p.label
		hello.Address = p.listenAddress(socket.LocalAddr)
	}
	socket.SendJSON(hello)
	stopWatching := context.AfterFunc(ctx, socket.Abort)
	defer stopWatching()
	var welcome lockproto.Notice
	if err := socket.ReceiveJSON(&welcome); err != nil {
		return welcome, err
	}
	return welcome, refusalIn(welcome)
}

// listenAddress returns where others reach the listener, or "". A listener on every
// interface is named by the interface that leads to the server.
func (p *Peer) listenAddress(towardsServer net.Addr) string {
	if p.listener == nil {
		return ""
	}
	listening := p.listener.Addr().(*net.TCPAddr).AddrPort()
	host := listening.Addr().Unmap()
	if host.IsUnspecified() {
		outward, ok := towardsServer.(*net.TCPAddr)
		if !ok {
			return ""
		}
		host = outward.AddrPort().Addr().Unmap()
	}
	return netip.AddrPortFrom(host, listening.Port()).String()
}

func refusalIn(notice lockproto.Notice) error {
	if notice.Error == "" {
		return nil
	}
	return &transport.StatusError{Status: notice.Status, Detail: wire.Printable(notice.Error)}
}

// isFinal reports whether err is a refusal that waiting will not change.
func isFinal(err error) bool {
	refused, ok := errors.AsType[*transport.StatusError](err)
	if !ok {
		return false
	}
	switch refused.Status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return false
	default:
		return true
	}
}

// retryPause draws the pause after a failed attempt to reach the server.
func (p *Peer) retryPause() time.Duration {
	return p.timing.RetryPauseMin + rand.N(p.timing.RetryPauseMax-p.timing.RetryPauseMin)
}

// keepLinked reads from the server, and mends the link for as long as the membership
// lasts. It takes the mutex.
func (m *membership) keepLinked(socket *transport.LockSocket) {
	for socket != nil {
		err := m.readFrom(socket)
		socket.Abort()

		m.peer.mu.Lock()
		m.socket = nil
		if !errors.Is(err, wire.ErrHangUp) {
			m.end(err)
		}
		m.reportLoss()
		m.peer.mu.Unlock()

		socket = m.reconnect()
	}
}

// readFrom returns why the link is of no more use. It takes the mutex.
func (m *membership) readFrom(socket *transport.LockSocket) error {
	for {
		data, isText, err := socket.Receive()
		if err != nil {
			return err
		}
		if err := m.receive(data, isText); err != nil {
			return err
		}
	}
}

// receive handles a message from the server. It takes the mutex.
func (m *membership) receive(data []byte, isText bool) error {
	p := m.peer
	p.mu.Lock()
	defer p.mu.Unlock()
	if m.ended {
		return nil
	}
	if isText {
		return m.receiveNotice(data)
	}
	now := p.now()
	step, err := m.machine.Receive(now, data)
	if err != nil {
		return err
	}
	p.traffic.add(data)
	m.carryOut(now, step)
	return nil
}

// receiveNotice ignores a refusal that may pass. The server closes the link after
// it, and the link is then mended like any other.
func (m *membership) receiveNotice(text []byte) error {
	var notice lockproto.Notice
	if err := json.Unmarshal(text, &notice); err != nil {
		return wire.Malformed("a notice that is not JSON")
	}
	if notice.Revoked {
		m.endHeld(ErrRevoked)
		m.carryOut(m.peer.now(), m.machine.Revoke())
		return nil
	}
	if m.mesh != nil {
		m.mesh.updateAddresses(notice.Peers)
	}
	if err := refusalIn(notice); isFinal(err) {
		return err
	}
	return nil
}

// reconnect returns a new link, or nil once the membership is over. It takes the mutex.
func (m *membership) reconnect() *transport.LockSocket {
	p := m.peer
	var pause time.Duration // The first attempt is made at once.
	for m.alive.Err() == nil {
		if err := p.sleep(m.alive, pause); err != nil {
			return nil
		}
		attempt, cancel := context.WithTimeout(m.alive, p.timing.ReconnectMax)
		socket, welcome, err := p.connect(attempt, &m.hello)
		cancel()
		if err == nil {
			return m.resume(socket, welcome)
		}
		if isFinal(err) {
			p.mu.Lock()
			m.end(err)
			p.mu.Unlock()
			return nil
		}
		pause = p.retryPause()
	}
	return nil
}

// resume puts a new link to use and returns it, or returns nil if the membership has
// ended here or at the server. It takes the mutex.
func (m *membership) resume(socket *transport.LockSocket, welcome lockproto.Notice) *transport.LockSocket {
	p := m.peer
	p.mu.Lock()
	defer p.mu.Unlock()
	if m.ended || welcome.ID != m.id {
		m.end(&endedError{acknowledged: m.machine.Acknowledged()})
		socket.Abort()
		return nil
	}
	m.socket = socket
	now := p.now()
	m.carryOut(now, m.machine.Reconnected(now))
	return socket
}
