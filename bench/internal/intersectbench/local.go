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

// A localServer is a server in this process, with a shaper in front of it for each link.
type localServer struct {
	routes *http.ServeMux
	server *http.Server
	// path is the set's. It is random, since the machine's other users share loopback.
	path string
	// addresses says, by a link's name, where its clients connect.
	addresses map[string]string
	shapers   []*shaper.Shaper

	// prepared holds the methods' servers for the current workload.
	prepared map[string]methods.Server
	next     chan expectedSession
}

// An expectedSession tells the handler how to serve the next connection.
type expectedSession struct {
	serve  methods.Server
	seed   uint64
	limits transport.Limits
	done   chan serverResult
}

// A serverResult is how a session ended for the server. Its sample has only the traffic.
type serverResult struct {
	runfile.Sample
	err error
}

// connKey finds a request's *countingConn in its context.
type connKey struct{}

// openLocal starts the server, and writes each shaper's calibration into its link.
// The hosts are those of Options.Hosts.
func openLocal(links []runfile.Link, hosts map[string]string) (*localServer, error) {
	address := "127.0.0.1:0"
	if hosts != nil {
		address = "0.0.0.0:0"
	}
	listener, err := net.Listen("tcp4", address)
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	l := &localServer{
		routes:    http.NewServeMux(),
		path:      "/v1/sets/" + rand.Text(),
		addresses: map[string]string{runfile.Loopback.Name: "127.0.0.1:" + port},
		next:      make(chan expectedSession, 1),
	}
	l.routes.HandleFunc("GET "+l.path+"/intersect", l.serve)
	l.server = &http.Server{
		Handler:           l.routes,
		ReadHeaderTimeout: time.Minute,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
	}
	go func() { _ = l.server.Serve(countingListener{listener}) }() // If it fails, the next client reports that.
	for i, link := range links {
		if host, found := hosts[link.Name]; found {
			l.addresses[link.Name] = net.JoinHostPort(host, port)
			continue
		}
		if err := l.addShaper(&links[i]); err != nil {
			return nil, errors.Join(err, l.close())
		}
	}
	return l, nil
}

func (l *localServer) addShaper(link *runfile.Link) error {
	if !link.Shaped() {
		return nil
	}
	nominal := shaper.Link{RoundTrip: link.RoundTrip(), BitsPerSecond: link.BitsPerSecond}
	measured, err := shaper.Calibrate(nominal)
	if err != nil {
		return err
	}
	link.MeasuredRoundTripMs = milliseconds(measured.RoundTrip)
	link.MeasuredBitsPerSecond = float64(int64(measured.BitsPerSecond))
	s, err := shaper.Start(l.addresses[runfile.Loopback.Name], nominal)
	if err != nil {
		return err
	}
	l.shapers = append(l.shapers, s)
	l.addresses[link.Name] = s.Address()
	return nil
}

func (l *localServer) serve(w http.ResponseWriter, r *http.Request) {
	session := <-l.next
	link, err := transport.Accept(context.WithoutCancel(r.Context()), w, r, session.limits)
	if err != nil {
		session.done <- serverResult{err: err}
		return
	}
	defer link.Close(nil)
	result := serverResult{err: session.serve(link, session.seed)}
	// A sample is from the client's side, so the directions are swapped.
	conn := r.Context().Value(connKey{}).(*countingConn)
	result.BytesReceived, result.BytesSent, result.Messages = link.Traffic()
	result.WireSent = conn.read.Load()
	result.WireReceived = conn.written.Load()
	session.done <- result
	if result.err == nil {
		_, _ = io.Copy(io.Discard, link) // This waits for the client to hang up.
	}
}

// store forgets the last workload. Each method prepares the new one when it first needs it.
func (l *localServer) store(context.Context, *setPair) error {
	l.prepared = map[string]methods.Server{}
	return nil
}

// expect readies the server for a trial's session.
func (l *localServer) expect(t trial) <-chan serverResult {
	name := t.method.Name
	if t.method.Options != nil {
		name = "" // The methods of setmeet's own protocol share one server.
	}
	if l.prepared[name] == nil {
		l.prepared[name] = t.method.Prepare(t.sets.theirs)
	}
	return l.expectServer(l.prepared[name], t)
}

// expectServer has the next connection served by the given function.
func (l *localServer) expectServer(serve methods.Server, t trial) <-chan serverResult {
	session := expectedSession{serve: serve, seed: ^t.seed, limits: t.limits(), done: make(chan serverResult, 1)}
	l.next <- session
	return session.done
}

// endpoint tells a client the link's nominal figures and not measured ones, so that
// the same seed gives the same bytes.
func (l *localServer) endpoint(link runfile.Link) endpoint {
	set := &url.URL{Scheme: "http", Host: l.addresses[link.Name], Path: l.path}
	if !link.Shaped() {
		return endpoint{set: set, roundTrip: 100 * time.Microsecond, bitsPerSecond: 10e9}
	}
	return endpoint{set: set, roundTrip: link.RoundTrip(), bitsPerSecond: int64(link.BitsPerSecond)}
}

func (l *localServer) runTrial(ctx context.Context, t trial) (runfile.Sample, []bool, error) {
	done := l.expect(t)
	return runClient(ctx, l.endpoint(t.link), t, func() error { return (<-done).err })
}

func (l *localServer) close() error {
	for _, s := range l.shapers {
		s.Close()
	}
	return l.server.Close()
}
