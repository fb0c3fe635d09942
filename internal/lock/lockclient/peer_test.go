package lockclient

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/lock/lockserver"
	"github.com/setmeet/setmeet/internal/server/store"
	"github.com/setmeet/setmeet/internal/testkit/cable"
	"github.com/setmeet/setmeet/internal/transport"
)

// brief is for leases that a test waits on. A busy machine must not miss one.
const brief = 3 * time.Second

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startHub(t *testing.T) (hub *lockserver.Hub, address string) {
	t.Parallel()
	records := must(store.Open(t.TempDir(), 1))
	hub = lockserver.NewHub(records, slog.New(slog.DiscardHandler))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = hub.Join(r.Context(), "a", w, r) // the peers report what fails
	}))
	t.Cleanup(func() { hub.Close(); server.Close(); records.Close() })
	return hub, server.Listener.Addr().String()
}

func newPeer(t *testing.T, address string, ttl time.Duration, listen string) *Peer {
	p := must(New(Config{HTTP: transport.HTTPClient, URL: &url.URL{Scheme: "http", Host: address}, TTL: ttl, Listen: listen}))
	t.Cleanup(func() { p.Close() })
	return p
}

func enter(t *testing.T, p *Peer) context.Context {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	held, _, err := p.Lock(ctx)
	if err != nil {
		t.Fatal(err)
	}
	return held
}

func visit(t *testing.T, peers ...*Peer) {
	t.Helper()
	for _, p := range peers {
		enter(t, p)
		must(0, p.Unlock())
	}
}

// totals returns the hub's counters. The hub counts a packet after it has sent it, so this
// first waits, by asking for the status, until the hub has finished what it is doing.
func totals(t *testing.T, hub *lockserver.Hub) *lockserver.Totals {
	must(hub.Status(t.Context(), "a"))
	return hub.Totals()
}

// link has the peers take turns until the relay has no more part in that.
func link(t *testing.T, hub *lockserver.Hub, a, b *Peer) {
	t.Helper()
	for start, relayed := time.Now(), int64(-1); relayed != totals(t, hub).Relayed.Load(); {
		relayed = totals(t, hub).Relayed.Load()
		if visit(t, a, b, a, b); time.Since(start) > time.Minute {
			t.Fatal("the peers never talk directly")
		}
	}
}

func TestReentrySendsNothing(t *testing.T) {
	hub, address := startHub(t)
	a, b := newPeer(t, address, time.Hour, ""), newPeer(t, address, time.Hour, "")
	visit(t, b, a)
	before := a.Traffic()
	for range 1000 {
		visit(t, a)
	}
	if a.Traffic() != before || totals(t, hub).Relayed.Load() != 2 {
		t.Errorf("%+v became %+v, and %d messages were relayed", before, a.Traffic(), totals(t, hub).Relayed.Load())
	}
}

func TestATokenLostOnADirectLinkIsReplaced(t *testing.T) {
	hub, address := startHub(t)
	a, b := newPeer(t, address, brief, "127.0.0.1:0"), newPeer(t, address, brief, "")
	inner := must(net.Listen("tcp", "127.0.0.1:0"))
	between := cable.To(t, inner.Addr().String())
	b.listener = advertised{inner, must(net.ResolveTCPAddr("tcp", between.Address))}
	go b.acceptLinks()
	link(t, hub, a, b)
	visit(t, a)
	between.Cut()
	if visit(t, b, a, b); totals(t, hub).Resets.Load() == 0 {
		t.Error("the token was not lost")
	}
}

// advertised is a listener behind a forwarded port.
type advertised struct {
	net.Listener
	outside net.Addr
}

func (a advertised) Addr() net.Addr { return a.outside }

func TestADirectLinkNeedsTheSecretAndTheRightMember(t *testing.T) {
	hub, address := startHub(t)
	a, b := newPeer(t, address, time.Hour, "127.0.0.1:0"), newPeer(t, address, time.Hour, "127.0.0.1:0")
	link(t, hub, a, b)
	stranger := must(tlsConfigOf(make([]byte, 32)))
	stranger.VerifyConnection = nil
	for _, c := range []struct {
		config *tls.Config
		to     lock.ID
		want   bool
	}{{a.current.mesh.tls, b.current.id, true}, {a.current.mesh.tls, 99, false}, {stranger, b.current.id, false}, {&tls.Config{InsecureSkipVerify: true}, b.current.id, false}} {
		conn := tls.Client(must(net.Dial("tcp", b.listener.Addr().String())), c.config)
		if got := echoes(conn, append(binary.BigEndian.AppendUint64(nil, uint64(c.to)), 0), time.Minute); got != c.want {
			t.Errorf("a link to member %d: got %v, want %v", c.to, got, c.want)
		}
		conn.Close()
	}
}

func TestAHolderOutlastsBrokenLinks(t *testing.T) {
	hub, address := startHub(t)
	line := cable.To(t, address)
	a, b := newPeer(t, line.Address, 3*brief, ""), newPeer(t, address, time.Hour, "")
	held := enter(t, a)
	for _, fault := range []func(){line.Reset, func() { line.Cut(); line.Mend() }} {
		resets := totals(t, hub).Resets.Load()
		for fault(); totals(t, hub).Resets.Load() == resets && held.Err() == nil; {
			time.Sleep(10 * time.Millisecond)
		}
		if _, _, err := b.TryLock(t.Context()); !errors.Is(err, ErrBusy) || held.Err() != nil {
			t.Fatalf("the other got %v, and the holder %v", err, context.Cause(held))
		}
	}
	must(0, a.Unlock())
	visit(t, b)
}

func TestAHolderThatIsCutOffIsToldFirst(t *testing.T) {
	_, address := startHub(t)
	line := cable.To(t, address)
	a, b := newPeer(t, line.Address, brief, ""), newPeer(t, address, time.Hour, "")
	held := enter(t, a)
	line.Cut()
	if enter(t, b); !errors.Is(context.Cause(held), ErrLost) || !errors.Is(a.Unlock(), ErrLost) {
		t.Errorf("the first holder's context has %v", context.Cause(held))
	}
	line.Mend()
	must(0, b.Unlock())
	visit(t, a)
}

func TestAnIdleMemberLeavesAndComesBack(t *testing.T) {
	hub, address := startHub(t)
	a := newPeer(t, address, brief, "")
	for visit(t, a); len(must(hub.Status(t.Context(), "a")).Members) > 0; {
		time.Sleep(10 * time.Millisecond)
	}
	if visit(t, a); totals(t, hub).Joins.Load() != 2 || totals(t, hub).Expiries.Load() != 0 {
		t.Errorf("%d joins and %d expiries", totals(t, hub).Joins.Load(), totals(t, hub).Expiries.Load())
	}
}
