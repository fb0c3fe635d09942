package intersectbench

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/shaper"
	"github.com/setmeet/setmeet/internal/transport"
)

// local is a server in this process, with a shaper for each link.
type local struct {
	routes    *http.ServeMux
	server    *http.Server
	path      string // of the set; random, since other users share loopback
	addresses map[string]string
	shapers   []*shaper.Shaper

	stored map[string]methods.Server // for the workload in hand
	next   chan turn
}

// A turn is the server's part in the next session.
type turn struct {
	serve methods.Server
	seed  uint64
	done  chan served
}

// served has the sample's traffic, as the server counted it.
type served struct {
	runfile.Sample
	err error
}

type connKey struct{}

type countingListener struct{ net.Listener }

func (l countingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return &counted{Conn: conn}, err
}

// openLocal also calibrates the links.
func openLocal(links []runfile.Link) (*local, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l := &local{
		routes: http.NewServeMux(), path: "/v1/sets/" + rand.Text(), next: make(chan turn, 1),
		addresses: map[string]string{"loopback": listener.Addr().String()},
	}
	l.routes.HandleFunc("GET "+l.path+"/intersect", l.serve)
	l.server = &http.Server{
		Handler: l.routes, ReadHeaderTimeout: time.Minute,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
	}
	go func() { _ = l.server.Serve(countingListener{listener}) }() // a client reports its end
	for i := range links {
		if err := l.shape(&links[i]); err != nil {
			return nil, errors.Join(err, l.close())
		}
	}
	return l, nil
}

func (l *local) shape(link *runfile.Link) error {
	if link.BitsPerSecond == 0 {
		return nil
	}
	roundTrip, rate, err := shaper.Calibrate(link.RoundTrip(), link.BitsPerSecond)
	if err != nil {
		return err
	}
	link.MeasuredRoundTripMs, link.MeasuredBitsPerSecond = milliseconds(roundTrip), float64(int64(rate))
	s, err := shaper.Start(l.addresses["loopback"], link.RoundTrip(), link.BitsPerSecond)
	if err == nil {
		l.shapers, l.addresses[link.Name] = append(l.shapers, s), s.Address()
	}
	return err
}

func (l *local) serve(w http.ResponseWriter, r *http.Request) {
	t := <-l.next
	var s served
	link, err := transport.Accept(context.WithoutCancel(r.Context()), w, r, transport.DefaultLimits)
	if s.err = err; err == nil {
		conn := r.Context().Value(connKey{}).(*counted)
		s.err = t.serve(link, t.seed)
		s.BytesReceived, s.BytesSent, s.Messages = link.Traffic()
		s.WireSent, s.WireReceived = conn.read.Load(), conn.written.Load()
	}
	if t.done <- s; s.err == nil {
		_, _ = io.Copy(io.Discard, link) // until the client hangs up
	}
	if link != nil {
		_ = link.Close(nil)
	}
}

func (l *local) hold(context.Context, *data) error {
	l.stored = map[string]methods.Server{}
	return nil
}

// expect readies the server for one session.
func (l *local) expect(d *data, m methods.Method, seed uint64) <-chan served {
	name := m.Name
	if m.Options != nil {
		name = "" // setmeet's own methods share one set
	}
	if l.stored[name] == nil {
		l.stored[name] = m.Store(d.theirs)
	}
	t := turn{l.stored[name], ^seed, make(chan served, 1)}
	l.next <- t
	return t.done
}

func (l *local) url(link runfile.Link) *url.URL {
	return &url.URL{Scheme: "http", Host: l.addresses[link.Name], Path: l.path}
}

// planned returns what a client is told of a link. It is not measured, so that the
// same seed gives the same bytes.
func planned(link runfile.Link) (time.Duration, int64) {
	if link.BitsPerSecond == 0 {
		return 100 * time.Microsecond, 10e9
	}
	return link.RoundTrip(), int64(link.BitsPerSecond)
}

func (l *local) trial(ctx context.Context, d *data, m methods.Method, link runfile.Link, seed uint64) (runfile.Sample, []bool, error) {
	s := methods.Session{Mine: d.mine, Seed: seed}
	s.RoundTrip, s.BitsPerSecond = planned(link)
	done := l.expect(d, m, seed)
	return meet(ctx, l.url(link), "", m, s, func() error { return (<-done).err })
}

func (l *local) close() error {
	for _, s := range l.shapers {
		s.Close()
	}
	return l.server.Close()
}
