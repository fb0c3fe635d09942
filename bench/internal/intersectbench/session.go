package intersectbench

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/internal/transport"
)

// An endpoint is a set on a server, and what a client is told of the link to it.
type endpoint struct {
	set           *url.URL
	token         string
	roundTrip     time.Duration
	bitsPerSecond int64 // Only external programs are told it.
}

// runClient runs and measures a trial's client on a new WebSocket. It calls
// awaitServer before it reads the counters, so that they include the server's work.
func runClient(ctx context.Context, to endpoint, t trial, awaitServer func() error) (sample runfile.Sample, shared []bool, err error) {
	conn := new(countingConn)
	dial := func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		conn.Conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return conn, err
	}
	dialer := transport.WithoutRedirects(&http.Client{Transport: &http.Transport{DialContext: dial, TLSClientConfig: transport.TLSConfig}})
	dialed := time.Now()
	link, err := transport.Dial(ctx, dialer, to.set, to.token, t.limits())
	if err != nil {
		return sample, nil, err
	}
	var start time.Time
	var before usage
	s := &methods.Session{ReadWriter: link, Mine: t.sets.mine, Seed: t.seed, RoundTrip: to.roundTrip}
	s.Start = func() {
		before = usageNow()
		start = time.Now()
	}
	s.Finish = func(result []bool) {
		sample.LatencyMs = milliseconds(time.Since(start))
		sample.DialLatencyMs = milliseconds(time.Since(dialed))
		shared = result
	}
	err = t.method.Client(s)
	if err == nil {
		err = awaitServer()
	}
	before.addSince(&sample)
	sample.BytesSent, sample.BytesReceived, sample.Messages = link.Traffic()
	sample.WireSent = conn.written.Load()
	sample.WireReceived = conn.read.Load()
	go link.Close(nil) // Closing takes a round trip and no work, so nothing waits for it.
	return sample, shared, err
}
