package client_test

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/setmeet/setmeet/client"
)

func newMutex(t testing.TB, name string, options client.MutexOptions) *client.Mutex {
	m := must(must(client.New(serverURL, client.Options{Token: "secret"})).Mutex(name, options))
	t.Cleanup(func() { m.Close() })
	return m
}

func mustLock(t testing.TB, m *client.Mutex) (context.Context, uint64) {
	t.Helper()
	held, fence, err := m.Lock(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return held, fence
}

func TestMutexExcludes(t *testing.T) {
	t.Parallel()
	name := rand.Text()
	var section sync.Mutex
	var highest uint64
	var users sync.WaitGroup
	for _, listen := range []string{"", "", "127.0.0.1:0", "127.0.0.1:0", "127.0.0.1:0"} {
		m := newMutex(t, name, client.MutexOptions{Listen: listen})
		for range 2 {
			users.Go(func() {
				for range 100 {
					_, fence, err := m.Lock(t.Context())
					if err != nil || !section.TryLock() || fence <= highest {
						t.Errorf("entered beside another, or with the fence %d: %v", fence, err)
						return
					}
					highest = fence
					time.Sleep(10 * time.Microsecond)
					if section.Unlock(); m.Unlock() != nil {
						t.Error("lost the lock")
					}
				}
			})
		}
	}
	users.Wait()
}

func TestMutexGivesUpAndGoesOn(t *testing.T) {
	t.Parallel()
	name := rand.Text()
	a, b, c := newMutex(t, name, client.MutexOptions{}), newMutex(t, name, client.MutexOptions{}), newMutex(t, name, client.MutexOptions{})
	held, first := mustLock(t, a)
	for _, m := range []*client.Mutex{a, b, b} {
		if _, _, err := m.TryLock(t.Context()); !errors.Is(err, client.ErrLocked) {
			t.Errorf("TryLock: %v", err)
		}
	}
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, _, err := b.Lock(brief); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Lock with a deadline: %v", err)
	}
	if b.Unlock() == nil || held.Err() != nil || a.Unlock() != nil || held.Err() == nil {
		t.Error("only the holder's Unlock may succeed, and it must end the context")
	}

	// The token passes through the member that gave up.
	held, second := mustLock(t, c)
	waiter := make(chan error)
	go func() { _, _, err := b.Lock(t.Context()); waiter <- err }()
	if b.Close() != nil || <-waiter == nil || c.Close() != nil || held.Err() == nil {
		t.Error("Close must end a wait, and a hold")
	}
	if _, third := mustLock(t, a); first >= second || second >= third {
		t.Errorf("the fences are %d, %d and %d", first, second, third)
	}
}

func TestAStaleFenceIsRefused(t *testing.T) {
	t.Parallel()
	ctx, name, c := t.Context(), rand.Text(), must(client.New(serverURL, client.Options{Token: "secret"}))
	m := newMutex(t, name, client.MutexOptions{})
	_, older := mustLock(t, m)
	must(0, m.Unlock())
	_, newer := mustLock(t, m)
	stale, fresh := client.Condition{Lock: name, Fence: older}, client.Condition{Lock: name, Fence: newer}
	must(c.Put(ctx, name, client.Upload{Lines: strings.NewReader("a"), Condition: stale}))
	must(c.Patch(ctx, name, client.Change{Add: []string{"a"}, Condition: fresh})) // which changes nothing

	_, err := c.Put(ctx, name, client.Upload{Lines: strings.NewReader("b\nc"), Condition: stale})
	wantStatus(t, err, http.StatusConflict)
	_, err = c.Add(ctx, name, client.Upload{Lines: strings.NewReader("b"), Condition: stale})
	wantStatus(t, err, http.StatusConflict)
	_, err = c.Patch(ctx, name, client.Change{Add: []string{"b"}, Condition: stale})
	wantStatus(t, err, http.StatusConflict)
	wantStatus(t, c.Delete(ctx, name, stale), http.StatusConflict)
	wantStatus(t, c.Delete(ctx, name, client.Condition{Fence: newer}), http.StatusBadRequest)
	if set := must(c.Describe(ctx, name)); set.Count != 1 {
		t.Errorf("the set has become %+v", set)
	}
	must(0, c.Delete(ctx, name, fresh))
	_, err = c.Put(ctx, name, client.Upload{Lines: strings.NewReader("b"), Condition: stale})
	wantStatus(t, err, http.StatusConflict)
}

func TestMutexRefusals(t *testing.T) {
	t.Parallel()
	c := must(client.New(serverURL, client.Options{Token: "wrong"}))
	_, _, err := must(c.Mutex("a", client.MutexOptions{})).Lock(t.Context())
	wantStatus(t, err, http.StatusUnauthorized)
	for name, options := range map[string]client.MutexOptions{"../sets": {}, "brief": {TTL: time.Millisecond}, "deaf": {Listen: "no port"}} {
		if _, err := c.Mutex(name, options); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func BenchmarkReentry(b *testing.B) {
	m := newMutex(b, "reentry", client.MutexOptions{})
	mustLock(b, m)
	for ctx := b.Context(); b.Loop(); {
		if err := m.Unlock(); err != nil {
			b.Fatal(err)
		}
		if _, _, err := m.Lock(ctx); err != nil {
			b.Fatal(err)
		}
	}
}
