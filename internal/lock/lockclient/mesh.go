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
	// routesMax limits the direct links from one member. The other members get the relay.
	routesMax = 256
	// handshakeMax limits the dialing of a direct link, and then its handshake.
	handshakeMax = 5 * time.Second
	// emptyFrame is the length that asks for an echo, which shows that all before it arrived.
	emptyFrame = 0
)

// A mesh is a membership's outgoing direct links. Each carries packets one way,
// every packet after a byte that gives its length. The peer's mutex guards it.
type mesh struct {
	membership *membership
	tls        *tls.Config
	addresses  map[lock.ID]string
	routes     map[lock.ID]*route
	frame      []byte // frame is a buffer that send reuses.
}

// A route is a direct link that is up, being made, or resting after a failure.
type route struct {
	conn        net.Conn // conn is nil unless the link is up.
	unconfirmed bool     // unconfirmed is set if a packet has been sent since the last echo was asked for.
	stop        context.CancelFunc
}

func newMesh(m *membership, secret []byte) (*mesh, error) {
	config, err := tlsConfigOf(secret)
	if err != nil {
		return nil, err
	}
	return &mesh{membership: m, tls: config, addresses: map[lock.ID]string{}, routes: map[lock.ID]*route{}}, nil
}

// tlsConfigOf makes of the lock's secret a key that both ends of a link must have.
func tlsConfigOf(secret []byte) (*tls.Config, error) {
	if len(secret) != ed25519.SeedSize {
		return nil, wire.Malformed("a secret of %d bytes", len(secret))
	}
	key := ed25519.NewKeyFromSeed(secret)
	public := key.Public().(ed25519.PublicKey)
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, key)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		MinVersion:             tls.VersionTLS13,
		NextProtos:             []string{transport.Subprotocol},
		SessionTicketsDisabled: true,
		// No authority and no name matter, only the key.
		InsecureSkipVerify: true,
		ClientAuth:         tls.RequireAnyClientCert,
		VerifyConnection: func(state tls.ConnectionState) error {
			if !public.Equal(state.PeerCertificates[0].PublicKey) {
				return errors.New("the peer is not a member of this lock")
			}
			return nil
		},
	}, nil
}

// updateAddresses takes the server's news of members. One with an empty address has left.
func (h *mesh) updateAddresses(addresses map[lock.ID]string) {
	for id, address := range addresses {
		if address != "" {
			h.addresses[id] = address
			continue
		}
		delete(h.addresses, id)
		if r := h.routes[id]; r != nil {
			r.stop()
			delete(h.routes, id)
		}
	}
}

// send reports false if the packet is for the relay. It never waits for a link to
// be made, so a peer that cannot be reached costs nothing.
func (h *mesh) send(packet lock.Packet) bool {
	r := h.routes[packet.To]
	if r == nil {
		h.startRoute(packet.To)
		return false
	}
	if r.conn == nil {
		return false
	}
	h.frame = append(h.frame[:0], byte(len(packet.Data)))
	h.frame = append(h.frame, packet.Data...)
	r.unconfirmed = true
	// A peer that has stopped reading misses an echo long before the socket's buffer
	// is full. So does a link whose write has failed.
	_, _ = r.conn.Write(h.frame)
	return true
}

func (h *mesh) startRoute(to lock.ID) {
	address := h.addresses[to]
	if address == "" || len(h.routes) >= routesMax {
		return
	}
	ctx, stop := context.WithCancel(h.membership.alive)
	r := &route{stop: stop}
	h.routes[to] = r
	go h.runRoute(ctx, r, to, address)
}

// runRoute runs a route until it fails, and has the relay used for a lease after
// that. It takes the mutex.
func (h *mesh) runRoute(ctx context.Context, r *route, to lock.ID, address string) {
	defer r.stop()
	p := h.membership.peer
	h.dialAndUse(ctx, r, to, address)
	_ = p.sleep(ctx, p.TTL) // It ends early if the route is of no more use.

	p.mu.Lock()
	defer p.mu.Unlock()
	if h.routes[to] == r {
		delete(h.routes, to)
	}
}

// dialAndUse returns when the link cannot be made, or has failed. It takes the mutex.
func (h *mesh) dialAndUse(ctx context.Context, r *route, to lock.ID, address string) {
	dialer := net.Dialer{Timeout: handshakeMax}
	raw, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	defer raw.Close()
	context.AfterFunc(ctx, func() { _ = raw.Close() })

	// The address may have passed to another member, so the link starts with the id that is meant.
	conn := tls.Client(raw, h.tls)
	opening := binary.BigEndian.AppendUint64(nil, uint64(to))
	opening = append(opening, emptyFrame)
	if echoes(conn, opening, handshakeMax) {
		h.use(ctx, r, conn)
	}
}

// use offers a link to send, until it fails to confirm what was sent on it. It takes the mutex.
func (h *mesh) use(ctx context.Context, r *route, conn *tls.Conn) {
	p := h.membership.peer
	p.mu.Lock()
	r.conn = conn
	p.mu.Unlock()

	checkEvery := p.TTL / 4
	for {
		if err := p.sleep(ctx, checkEvery); err != nil {
			break
		}
		p.mu.Lock()
		unconfirmed := r.unconfirmed
		r.unconfirmed = false
		p.mu.Unlock()
		if unconfirmed && !echoes(conn, []byte{emptyFrame}, checkEvery) {
			break
		}
	}

	_ = conn.NetConn().Close() // This ends any write that has the mutex.
	p.mu.Lock()
	defer p.mu.Unlock()
	r.conn = nil
	// A member that has left has caused a reset already.
	if ctx.Err() == nil {
		h.membership.reportLoss()
	}
}

// echoes sends bytes that end in an empty frame, and reports whether the echo came in time.
func echoes(conn net.Conn, question []byte, within time.Duration) bool {
	_ = conn.SetDeadline(time.Now().Add(within)) // It fails only once the connection has.
	if _, err := conn.Write(question); err != nil {
		return false
	}
	if _, err := io.ReadFull(conn, make([]byte, 1)); err != nil {
		return false
	}
	return conn.SetDeadline(time.Time{}) == nil
}
