// Package cable forwards TCP for tests, and fails as networks do.
package cable

import (
	"net"
	"sync"
	"testing"
)

// A Cable leads from its own address to another.
type Cable struct {
	// Address is the HOST:PORT to connect to.
	Address string

	mu  sync.Mutex
	cut bool
	// silent has both ends of every connection. It is true for those that may have lost data,
	// and so carry no more.
	silent map[net.Conn]bool
}

// To returns a Cable to the target's HOST:PORT, which lasts for the rest of the test.
func To(t testing.TB, target string) *Cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	c := &Cable{Address: listener.Addr().String(), silent: map[net.Conn]bool{}}
	t.Cleanup(c.Reset)
	t.Cleanup(func() { listener.Close() })
	go c.serve(listener, target)
	return c
}

func (c *Cable) serve(listener net.Listener, target string) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		far, err := net.Dial("tcp", target)
		if err != nil {
			near.Close()
			continue
		}
		c.mu.Lock()
		c.silent[near] = c.cut
		c.silent[far] = c.cut
		c.mu.Unlock()
		go c.forward(near, far)
		go c.forward(far, near)
	}
}

// forward copies one direction of a connection. A silent one passes on neither data nor its end.
func (c *Cable) forward(to, from net.Conn) {
	chunk := make([]byte, 4096)
	for {
		n, err := from.Read(chunk)
		c.mu.Lock()
		silent := c.silent[from]
		c.mu.Unlock()
		if err != nil {
			if !silent {
				to.Close()
			}
			return
		}
		if !silent {
			_, _ = to.Write(chunk[:n]) // The other direction sees any failure.
		}
	}
}

// Cut silences every connection, and tells neither end.
func (c *Cable) Cut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cut = true
	for conn := range c.silent {
		c.silent[conn] = true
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
	for conn := range c.silent {
		conn.Close()
	}
}
