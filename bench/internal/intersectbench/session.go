package intersectbench

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/internal/transport"
)

// A counted connection counts all that crosses it.
type counted struct {
	net.Conn
	read, written atomic.Int64
}

func (c *counted) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.read.Add(int64(n))
	return n, err
}

func (c *counted) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.written.Add(int64(n))
	return n, err
}

// usage is this process's so far.
type usage struct {
	cpu       time.Duration
	allocated uint64
}

func usageNow() usage {
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(allocated)
	return usage{cpuTime(), allocated[0].Value.Uint64()}
}

func (u usage) addSince(s *runfile.Sample) {
	now := usageNow()
	s.CPUMs, s.MemoryBytes = s.CPUMs+milliseconds(now.cpu-u.cpu), s.MemoryBytes+int64(now.allocated-u.allocated)
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// meet runs a method's client on a new WebSocket. It calls served before it hangs up.
func meet(ctx context.Context, set *url.URL, token string, m methods.Method, s methods.Session, served func() error) (sample runfile.Sample, shared []bool, err error) {
	conn := new(counted)
	dialer := transport.WithoutRedirects(&http.Client{Transport: &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (_ net.Conn, err error) {
			conn.Conn, err = new(net.Dialer).DialContext(ctx, network, address)
			return conn, err
		},
	}})
	link, err := transport.Dial(ctx, dialer, set, token, transport.DefaultLimits)
	if err != nil {
		return sample, nil, err
	}
	var start time.Time
	var before usage
	s.ReadWriter = link
	s.Start = func() { before, start = usageNow(), time.Now() }
	s.Finish = func(result []bool) { sample.LatencyMs, shared = milliseconds(time.Since(start)), result }
	if err = m.Meet(&s); err == nil {
		err = served()
	}
	before.addSince(&sample)
	sample.BytesSent, sample.BytesReceived, sample.Messages = link.Traffic()
	sample.WireSent, sample.WireReceived = conn.written.Load(), conn.read.Load()
	go link.Close(nil) // the goodbye takes a round trip, and no work
	return sample, shared, err
}
