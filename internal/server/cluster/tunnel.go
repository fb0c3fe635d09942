package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/nats-io/nats.go"
)

// Replicas reach each other through NATS, and so need no address. NATS may lose a
// message, so each is a request, and one that goes unanswered ends the connection.

const (
	// messageMax is the most bytes that one message carries.
	messageMax = 64 << 10
	// closeHeader marks the message that ends a connection.
	closeHeader = "Close"
)

var errNoAnswer = unavailable("the replica in charge does not answer")

// ErrNoListener is Dial's error when NATS knows of no replica that listens under the name.
var ErrNoListener = fmt.Errorf("%w", errNoAnswer)

func (c *Cluster) linkSubject(name string) string { return c.config.Name + ".link." + name }

// Dial connects to the replica that listens under a term, or under a name of ListenAs.
func (c *Cluster) Dial(ctx context.Context, term string) (net.Conn, error) {
	id := rand.Text()
	t, err := c.newTunnel(id+".down", id+".up")
	if err != nil {
		return nil, errNoAnswer
	}
	ctx, cancel := context.WithTimeout(ctx, callMax)
	defer cancel()
	_, err = c.conn.RequestWithContext(ctx, c.linkSubject(term), []byte(id))
	go t.send() // It also cleans up after a failure.
	if err != nil {
		_ = t.outer.Close()
		if errors.Is(err, nats.ErrNoResponders) {
			return nil, ErrNoListener
		}
		return nil, errNoAnswer
	}
	return t.outer, nil
}

// A tunnel is one end of a connection between two replicas.
type tunnel struct {
	cluster *Cluster
	// outer and inner are the ends of a pipe. The user gets outer, and the tunnel serves inner.
	outer, inner net.Conn
	// in brings the other end's messages, and out is the subject of this end's.
	in  *nats.Subscription
	out string
}

// newTunnel begins to receive. Once the other end does too, the caller starts send.
func (c *Cluster) newTunnel(in, out string) (*tunnel, error) {
	t := &tunnel{cluster: c, out: c.linkSubject(out)}
	t.outer, t.inner = net.Pipe()
	var err error
	t.in, err = c.conn.Subscribe(c.linkSubject(in), t.receive)
	return t, err
}

func (t *tunnel) receive(m *nats.Msg) {
	if m.Header.Get(closeHeader) != "" {
		_ = t.inner.Close()
		return
	}
	if len(m.Data) > 0 {
		_, _ = t.inner.Write(m.Data) // If this fails, so does send.
	}
	_ = m.Respond(nil)
}

// send passes on what the user writes, until either end closes.
func (t *tunnel) send() {
	conn := t.cluster.conn
	data := make([]byte, messageMax)
	for {
		// After a silence it sends an empty message, to hear that the other end is still there.
		_ = t.inner.SetReadDeadline(time.Now().Add(t.cluster.config.Lease / 2))
		n, err := t.inner.Read(data)
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		if _, err := conn.Request(t.out, data[:n], callMax); err != nil {
			break
		}
	}
	_ = t.inner.Close()
	_ = t.in.Unsubscribe()
	_ = conn.PublishMsg(&nats.Msg{Subject: t.out, Header: nats.Header{closeHeader: {"true"}}})
}

// A listener hands out the tunnels that other replicas dial.
type listener struct {
	conns chan net.Conn
	open  context.Context
	close context.CancelFunc
}

// Listen takes the connections that are dialed to a term, while it lasts.
func (c *Cluster) Listen(term *Term) (net.Listener, error) { return c.listen(term.Context, term.ID) }

// ListenAs takes the connections that are dialed to a name, until the Cluster is closed.
func (c *Cluster) ListenAs(name string) (net.Listener, error) { return c.listen(c.open, name) }

func (c *Cluster) listen(ctx context.Context, name string) (net.Listener, error) {
	l := &listener{conns: make(chan net.Conn)}
	l.open, l.close = context.WithCancel(ctx)
	subscription, err := c.conn.Subscribe(c.linkSubject(name), func(m *nats.Msg) {
		id := string(m.Data)
		t, err := c.newTunnel(id+".up", id+".down")
		if err != nil {
			return
		}
		go t.send()
		select {
		case l.conns <- t.outer:
			_ = m.Respond(nil)
		case <-l.open.Done():
			_ = t.outer.Close()
		}
	})
	if err != nil {
		l.close()
		return nil, unavailable("%v", err)
	}
	context.AfterFunc(l.open, func() { _ = subscription.Unsubscribe() })
	return l, nil
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.close()
	return nil
}

func (l *listener) Addr() net.Addr { return &net.UnixAddr{Net: "nats"} }
