// Package cable forwards TCP for tests, and fails as networks do.
package cable

import (
	"net"
	"sync"
	"testing"
)

// A Cable leads from its own address to another.
type Cable struct {
	Address string

	mu    sync.Mutex
	cut   bool
	conns map[net.Conn]bool // whether it has lost data, and so carries no more
}

// To lays one for the rest of the test.
func To(t testing.TB, target string) *Cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	c := &Cable{Address: listener.Addr().String(), conns: map[net.Conn]bool{}}
	t.Cleanup(c.Reset)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", target)
			if err != nil {
				near.Close()
				continue
			}
			c.mu.Lock()
			c.conns[near], c.conns[far] = c.cut, c.cut
			c.mu.Unlock()
			go c.carry(near, far)
			go c.carry(far, near)
		}
	}()
	return c
}

func (c *Cable) carry(to, from net.Conn) {
	for chunk := make([]byte, 4096); ; {
		n, err := from.Read(chunk)
		c.mu.Lock()
		dead := c.conns[from]
		c.mu.Unlock()
		switch {
		case err != nil && dead:
			return
		case err != nil:
			to.Close()
			return
		case !dead:
			_, _ = to.Write(chunk[:n]) // the other direction sees any failure
		}
	}
}

// Cut silences every connection, and tells neither end.
func (c *Cable) Cut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cut = true
	for conn := range c.conns {
		c.conns[conn] = true
	}
}

// Mend lets new connections through. Those that were cut stay silent.
func (c *Cable) Mend() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cut = false
}

// Reset closes every connection.
func (c *Cable) Reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for conn := range c.conns {
		conn.Close()
	}
}
