package lockserver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/lock/lockclient"
	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/server/store"
	"github.com/setmeet/setmeet/internal/transport"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A site is a hub on a data directory and a port.
type site struct {
	*testing.T
	*Hub
	url  string
	stop func()
}

func start(t *testing.T, dir string) *site {
	records := must(store.Open(dir, 1))
	hub := NewHub(records, slog.New(slog.DiscardHandler))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = hub.Join(r.Context(), path.Base(path.Dir(r.URL.Path)), w, r) // the client is told
	}))
	s := &site{t, hub, server.URL, func() { hub.Close(); server.Close(); records.Close() }}
	t.Cleanup(s.stop)
	return s
}

func (s *site) peer(name string, ttl time.Duration) *lockclient.Peer {
	p := must(lockclient.New(lockclient.Config{HTTP: transport.HTTPClient, URL: must(url.Parse(s.url + "/" + name)), TTL: ttl, Listen: "127.0.0.1:0"}))
	s.Cleanup(func() { p.Close() })
	return p
}

// try leaves at once.
func (s *site) try(name string, ttl time.Duration) (uint64, error) {
	p := s.peer(name, ttl)
	defer p.Close()
	_, fence, err := p.TryLock(s.Context())
	return fence, err
}

// hold keeps a lock for the rest of the test.
func (s *site) hold(name string, ttl time.Duration) {
	_, _, err := s.peer(name, ttl).TryLock(s.Context())
	must(0, err)
}

func (s *site) greet(name string, hello any) (*transport.LockSocket, lockproto.Notice) {
	socket := must(transport.DialLock(s.Context(), transport.HTTPClient, must(url.Parse(s.url+"/"+name)), "", transport.Limits{}))
	s.Cleanup(socket.Abort)
	socket.SendJSON(hello)
	var answer lockproto.Notice
	must(0, socket.ReceiveJSON(&answer))
	return socket, answer
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want %q", err, part)
	}
}

func TestARestartWaitsOnlyForLeasesThatMayRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := start(t, dir)
	before := must(s.try("idle", time.Hour))
	for _, name := range []string{"held", "demo-held"} {
		_, _, err := s.peer(name, 30*time.Second).Lock(t.Context())
		must(0, err)
	}
	must(s.try("demo-idle", time.Second))
	s.stop()

	s = start(t, dir)
	if after, err := s.try("idle", time.Hour); err != nil || after <= before {
		t.Errorf("the fence %d follows %d: %v", after, before, err)
	}
	for _, name := range []string{"held", "demo-held"} {
		state := must(s.Status(t.Context(), name)).State
		if _, err := s.try(name, time.Second); !errors.Is(err, lockclient.ErrBusy) || state != "restarting" {
			t.Errorf("%s is %s, and a try gets %v", name, state, err)
		}
	}
}

func TestNoGrantWithoutTheRecordOnDisk(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := start(t, dir)
	obstacle := filepath.Join(dir, "locks", "61.lock.new")
	must(0, os.MkdirAll(filepath.Join(obstacle, "full"), 0o700))
	_, err := s.try("a", time.Hour)
	wantError(t, err, "cannot save")
	must(0, os.RemoveAll(obstacle))
	must(s.try("a", time.Hour))

	must(0, os.WriteFile(filepath.Join(dir, "locks", "62.lock"), nil, 0o600))
	_, err = s.try("b", time.Hour)
	wantError(t, err, "cannot be read")
}

func TestDemoLocksAreCappedAndRelayed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := start(t, dir)
	_, err := s.try("demo-0", time.Minute)
	wantError(t, err, "no lease as long as 1m0s")
	if _, welcome := s.greet("demo-0", lockproto.Hello{Address: "127.0.0.1:1", Label: "me"}); welcome.Secret != nil {
		t.Error("a demo's member was given the secret")
	}
	for range demoLimits.MaxMembers {
		p := s.peer("demo-0", demoLimits.MaxTTL)
		_, _, err := p.Lock(t.Context())
		must(0, errors.Join(err, p.Unlock()))
	}
	_, err = s.try("demo-0", demoLimits.MaxTTL)
	wantError(t, err, "all the members")
	if m := must(s.Status(t.Context(), "demo-0")).Members[0]; m.Address != "" || m.Label != "" {
		t.Errorf("the status shows %+v", m)
	}
	// The members stay, because a lock falls out of use two seconds after its last one has left.
	for i := 1; i < demoLimits.locks; i++ {
		s.hold(fmt.Sprint("demo-", i), demoLimits.MaxTTL)
	}
	_, err = s.try("demo-more", demoLimits.MaxTTL)
	wantError(t, err, "16 locks of this kind")
	s.hold("other", time.Hour)
	if len(must(os.ReadDir(filepath.Join(dir, "locks")))) != 2 {
		t.Error("the demo locks have more than one file")
	}
}

func TestBadMessagesEndOnlyTheirLink(t *testing.T) {
	t.Parallel()
	s := start(t, t.TempDir())
	held, _, err := s.peer("a", time.Hour).Lock(t.Context())
	must(0, err)
	for want, hello := range map[string]any{
		"not the JSON": "hello", "at most 100": lockproto.Hello{Label: strings.Repeat("x", 101)}, "not an IP address": lockproto.Hello{Address: "localhost:1"},
	} {
		if _, answer := s.greet("a", hello); !strings.Contains(answer.Error, want) {
			t.Errorf("%v: got %+v, want %q", hello, answer, want)
		}
	}
	if _, answer := s.greet("a", lockproto.Hello{Key: "guessed"}); answer.ID != 0 {
		t.Errorf("an unknown key resumed %+v", answer)
	}
	for want, packet := range map[string][]byte{"an empty": {}, "unknown kind": {15}, "not for this link": {byte(lock.Freeze), 9}} {
		socket, answer := s.greet("a", lockproto.Hello{})
		socket.Send(packet)
		if must(0, socket.ReceiveJSON(&answer)); !strings.Contains(answer.Error, want) {
			t.Errorf("%v: got %+v, want %q", packet, answer, want)
		}
	}
	if status := must(s.Status(t.Context(), "a")); len(status.Members) != 1 || s.Totals().Resets.Load() != 0 || held.Err() != nil {
		t.Errorf("the lock has become %+v, with %v", status, context.Cause(held))
	}
}
