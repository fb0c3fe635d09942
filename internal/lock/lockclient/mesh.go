package lockclient

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/internal/wire"
)

const (
	routesMax    = 256 // direct links from one member; the others get the relay
	handshakeMax = 5 * time.Second
)

// A mesh is a membership's direct links. Each carries packets one way, after
// their length. A length of zero is echoed, which shows that all before it arrived.
type mesh struct {
	m         *membership
	tls       *tls.Config
	addresses map[lock.ID]string
	routes    map[lock.ID]*route
	frame     []byte
}

// A route is a direct link that is up, being made, or resting after a failure.
type route struct {
	conn   net.Conn // nil unless it is up
	unsure bool     // whether all that was sent has arrived
	stop   context.CancelFunc
}

// newMesh makes of the lock's secret a key that both ends of a link must have.
func newMesh(m *membership, secret []byte) (*mesh, error) {
	if len(secret) != ed25519.SeedSize {
		return nil, wire.Malformed("a secret of %d bytes", len(secret))
	}
	key := ed25519.NewKeyFromSeed(secret)
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	return &mesh{m: m, addresses: map[lock.ID]string{}, routes: map[lock.ID]*route{}, tls: &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		MinVersion:   tls.VersionTLS13, NextProtos: []string{transport.Subprotocol}, SessionTicketsDisabled: true,
		// No authority and no name matter, only the key.
		InsecureSkipVerify: true, ClientAuth: tls.RequireAnyClientCert,
		VerifyConnection: func(state tls.ConnectionState) error {
			if !key.Public().(ed25519.PublicKey).Equal(state.PeerCertificates[0].PublicKey) {
				return errors.New("the peer is not a member of this lock")
			}
			return nil
		},
	}}, err
}

func (h *mesh) learn(addresses map[lock.ID]string) {
	for id, address := range addresses {
		if h.addresses[id] = address; address != "" {
			continue
		}
		if delete(h.addresses, id); h.routes[id] != nil {
			h.routes[id].stop()
			delete(h.routes, id)
		}
	}
}

// send reports false if the packet is for the relay. It never waits for a link to
// be made, so a peer that cannot be reached costs nothing.
func (h *mesh) send(packet lock.Packet) bool {
	r := h.routes[packet.To]
	if address := h.addresses[packet.To]; r == nil && address != "" && len(h.routes) < routesMax {
		ctx, stop := context.WithCancel(h.m.alive)
		h.routes[packet.To] = &route{stop: stop}
		go h.keep(ctx, h.routes[packet.To], packet.To, address)
	}
	if r == nil || r.conn == nil {
		return false
	}
	// A peer that has stopped reading fails a check long before the socket's buffer
	// is full. So does a link whose write has failed.
	h.frame, r.unsure = append(append(h.frame[:0], byte(len(packet.Data))), packet.Data...), true
	_, _ = r.conn.Write(h.frame)
	return true
}

// keep runs a route until it fails, and has the relay used for a lease after that.
func (h *mesh) keep(ctx context.Context, r *route, to lock.ID, address string) {
	defer r.stop()
	p := h.m.peer
	if raw, err := (&net.Dialer{Timeout: handshakeMax}).DialContext(ctx, "tcp", address); err == nil {
		context.AfterFunc(ctx, func() { _ = raw.Close() })
		if conn := tls.Client(raw, h.tls); echoes(conn, append(binary.BigEndian.AppendUint64(nil, uint64(to)), 0), handshakeMax) {
			h.watch(ctx, r, conn)
		}
		_ = raw.Close() // nothing more is to be learnt from it
	}
	_ = p.sleep(ctx, p.TTL) // or less, if the route is of no more use
	p.mu.Lock()
	defer p.mu.Unlock()
	if h.routes[to] == r {
		delete(h.routes, to)
	}
}

// watch puts a link to use, until it fails to confirm what was sent on it.
func (h *mesh) watch(ctx context.Context, r *route, conn *tls.Conn) {
	p := h.m.peer
	p.mu.Lock()
	r.conn = conn
	p.mu.Unlock()
	for up := true; up && p.sleep(ctx, p.TTL/4) == nil; {
		p.mu.Lock()
		unsure := r.unsure
		r.unsure = false
		p.mu.Unlock()
		up = !unsure || echoes(conn, []byte{0}, p.TTL/4)
	}
	_ = conn.NetConn().Close() // which ends any write that has the mutex
	p.mu.Lock()
	defer p.mu.Unlock()
	// A member that has left has caused a reset already.
	if r.conn = nil; ctx.Err() == nil {
		h.m.lose()
	}
}

func echoes(conn net.Conn, question []byte, within time.Duration) bool {
	_ = conn.SetDeadline(time.Now().Add(within)) // fails only once the connection has
	_, err := conn.Write(question)
	if err == nil {
		_, err = io.ReadFull(conn, make([]byte, 1))
	}
	return err == nil && conn.SetDeadline(time.Time{}) == nil
}

func (p *Peer) acceptLinks() {
	for {
		raw, err := p.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of descriptors, most likely
			time.Sleep(100 * time.Millisecond)
		default:
			go p.serveLink(raw)
		}
	}
}

// serveLink ends at any fault, of which the other end learns by its next check.
func (p *Peer) serveLink(raw net.Conn) {
	defer raw.Close()
	p.mu.Lock()
	m := p.current
	p.mu.Unlock()
	if m == nil || m.mesh == nil {
		return
	}
	defer context.AfterFunc(m.alive, func() { _ = raw.Close() })()
	_ = raw.SetDeadline(time.Now().Add(handshakeMax)) // fails only once the connection has
	conn, buffer := tls.Server(raw, m.mesh.tls), make([]byte, lock.MaxPacket)
	_, err := io.ReadFull(conn, buffer[:8])
	if err != nil || lock.ID(binary.BigEndian.Uint64(buffer)) != m.id {
		return
	}
	for err = raw.SetDeadline(time.Time{}); err == nil; {
		if _, err = io.ReadFull(conn, buffer[:1]); err != nil || buffer[0] > lock.MaxPacket {
			return
		}
		if packet := buffer[:buffer[0]]; len(packet) == 0 {
			_, err = conn.Write(buffer[:1])
		} else if _, err = io.ReadFull(conn, packet); err == nil {
			err = m.hearDirect(packet)
		}
	}
}

// hearDirect takes the mutex.
func (m *membership) hearDirect(packet []byte) error {
	m.peer.mu.Lock()
	defer m.peer.mu.Unlock()
	if m.over {
		return net.ErrClosed
	}
	now := m.peer.now()
	step, err := m.machine.ReceiveDirect(now, packet)
	if err == nil {
		m.follow(now, step)
	}
	return err
}
