package intersectbench

import (
	"net"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// A countingConn counts all the bytes that cross it.
type countingConn struct {
	net.Conn
	read, written atomic.Int64
}

func (c *countingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.read.Add(int64(n))
	return n, err
}

func (c *countingConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.written.Add(int64(n))
	return n, err
}

// A countingListener returns each connection as a *countingConn.
type countingListener struct{ net.Listener }

func (l countingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return &countingConn{Conn: conn}, err
}

// A usage is the CPU time and the memory that this process has used up to some moment.
type usage struct {
	cpu       time.Duration
	allocated uint64
}

func usageNow() usage {
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(allocated)
	return usage{cpu: cpuTime(), allocated: allocated[0].Value.Uint64()}
}

// addSince adds to a sample what the process has used since u.
func (u usage) addSince(s *runfile.Sample) {
	now := usageNow()
	s.CPUMs += milliseconds(now.cpu - u.cpu)
	s.MemoryBytes += int64(now.allocated - u.allocated)
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
