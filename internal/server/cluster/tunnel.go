package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"time"

	"github.com/nats-io/nats.go"
)

// Replicas reach each other through NATS, and so need no address. NATS may lose a
// message, so each is a request, and one that goes unanswered ends the connection.

const (
	messageMax = 64 << 10
	closeFlag  = "Close"
)

func (c *Cluster) subject(of string) string { return c.config.Name + ".link." + of }

// Dial connects to the replica that listens under a term.
func (c *Cluster) Dial(ctx context.Context, term string) (net.Conn, error) {
	id := rand.Text()
	conn, carry, err := c.pipe(c.subject(id+".down"), c.subject(id+".up"))
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if _, err = c.conn.RequestWithContext(ctx, c.subject(term), []byte(id)); err != nil {
			_ = conn.Close()
		}
		go carry()
	}
	if err != nil {
		return nil, unavailable("the replica in charge does not answer")
	}
	return conn, nil
}

// pipe returns a connection that gets what is sent to in. Once the other end
// listens, carry sends it what is written, until either end closes.
func (c *Cluster) pipe(in, out string) (conn net.Conn, carry func(), err error) {
	conn, inner := net.Pipe()
	subscription, err := c.conn.Subscribe(in, func(m *nats.Msg) {
		if m.Header.Get(closeFlag) != "" {
			_ = inner.Close()
			return
		}
		if len(m.Data) > 0 {
			_, _ = inner.Write(m.Data) // if that fails, so does carry
		}
		_ = m.Respond(nil)
	})
	return conn, func() {
		for data := make([]byte, messageMax); ; {
			_ = inner.SetReadDeadline(time.Now().Add(c.config.Lease / 2)) // then it sends nothing, to hear that the other is there
			n, err := inner.Read(data)
			if err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
				_, err = c.conn.Request(out, data[:n], patience)
			}
			if err != nil {
				break
			}
		}
		_ = inner.Close()
		_ = subscription.Unsubscribe()
		_ = c.conn.PublishMsg(&nats.Msg{Subject: out, Header: nats.Header{closeFlag: {"true"}}})
	}, err
}

type listener struct {
	conns chan net.Conn
	open  context.Context
	close context.CancelFunc
}

// Listen takes the connections that are dialed to a term, while it lasts.
func (c *Cluster) Listen(term *Term) (net.Listener, error) {
	l := &listener{conns: make(chan net.Conn)}
	l.open, l.close = context.WithCancel(term.Context)
	subscription, err := c.conn.Subscribe(c.subject(term.ID), func(m *nats.Msg) {
		conn, carry, err := c.pipe(c.subject(string(m.Data)+".up"), c.subject(string(m.Data)+".down"))
		if err != nil {
			return
		}
		go carry()
		select {
		case l.conns <- conn:
			_ = m.Respond(nil)
		case <-l.open.Done():
			_ = conn.Close()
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
