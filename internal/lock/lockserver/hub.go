// Package lockserver is the server's part of the lock. It runs each lock's
// lock.Coordinator: it names members, carries their packets, keeps the time and
// saves the record.
//
// A Hub knows its members only as Links and its disk only as Records. Join is
// the one part that knows of WebSockets. In a cluster, a Replica stands before it.
package lockserver

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/lock/lockproto"
)

// MaxLocks is how many locks may be in use at once, beside the demo's.
const MaxLocks = 4096

// Records keep what must outlive a Hub. SaveLock returns once it is durable.
type Records interface {
	LoadLock(name string) (lock.Record, error)
	SaveLock(name string, record lock.Record) error
}

// A Link leads to a member or a watcher. Its methods neither block nor call the
// Hub. Once it may have lost a message it must deliver no other, and its Port be detached.
type Link interface {
	Send(packet []byte)
	Tell(notice lockproto.Notice)
	Close() // after what has been sent
}

// A Refusal is an error that a client may see, with the HTTP status that fits it.
type Refusal struct {
	Status int
	Detail string
}

func (r *Refusal) Error() string { return r.Detail }

func refuse(status int, format string, args ...any) *Refusal {
	return &Refusal{status, fmt.Sprintf(format, args...)}
}

var errClosed = refuse(http.StatusServiceUnavailable, "the server is shutting down")

// Totals count from the start.
type Totals struct{ Joins, Expiries, Resets, Relayed atomic.Int64 }

// A Hub has charge of locks.
type Hub struct {
	// inCharge is nil if no other Hub can have had the locks since this one was made.
	inCharge func() bool

	totals  *Totals
	records Records
	demos   *pool
	logger  *slog.Logger
	started time.Time

	mu     sync.Mutex // taken after a room's
	rooms  map[string]*room
	inUse  map[*policy]int
	closed bool
}

// NewHub returns one with no lock in use.
func NewHub(records Records, logger *slog.Logger) *Hub {
	return &Hub{
		totals: new(Totals), records: records, demos: &pool{records: records, leases: map[string]time.Duration{}}, logger: logger, started: time.Now(),
		rooms: map[string]*room{}, inUse: map[*policy]int{},
	}
}

func (h *Hub) now() time.Duration { return time.Since(h.started) }

// Totals returns them.
func (h *Hub) Totals() *Totals { return h.totals }

// since is a time after which no other Hub has given a lease on a lock that is not in use.
func (h *Hub) since() time.Duration {
	if h.inCharge == nil {
		return 0
	}
	return h.now()
}

// Attach answers a link's hello. After an error, the link is still the caller's.
func (h *Hub) Attach(name string, hello lockproto.Hello, link Link) (*Port, error) {
	if err := checkHello(hello); err != nil {
		return nil, err
	}
	r, err := h.enter(name)
	if err != nil {
		return nil, err
	}
	defer r.unlock()
	return r.attach(hello, link)
}

// enter returns a lock's room, locked, and opens it if it is not in use.
func (h *Hub) enter(name string) (*room, error) {
	for {
		r, err := h.reserve(name)
		if err != nil {
			return nil, err
		}
		if r.mu.Lock(); r.gone {
			r.mu.Unlock()
			continue
		}
		if err := r.open(); err != nil {
			r.forget()
			r.mu.Unlock()
			return nil, err
		}
		return r, nil
	}
}

func (h *Hub) reserve(name string) (*room, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch p := policyOf(name); {
	case h.closed:
		return nil, errClosed
	case h.rooms[name] != nil:
	case h.inUse[p] >= p.locks:
		return nil, refuse(http.StatusTooManyRequests, "%d locks of this kind are in use, which is the limit", p.locks)
	default:
		h.rooms[name] = newRoom(h, name)
		h.inUse[p]++
	}
	return h.rooms[name], nil
}

// List is InUse, as a Replica has it.
func (h *Hub) List(context.Context) ([]lockproto.LockStatus, error) { return h.InUse(), nil }

// InUse returns those locks, by name.
func (h *Hub) InUse() []lockproto.LockStatus {
	h.mu.Lock()
	rooms := maps.Clone(h.rooms)
	h.mu.Unlock()
	all := []lockproto.LockStatus{}
	for _, name := range slices.Sorted(maps.Keys(rooms)) {
		rooms[name].ifOpen(func(r *room) { all = append(all, r.status()) })
	}
	return all
}

// Status describes a lock, in use or not. One that never was has epoch 0.
func (h *Hub) Status(_ context.Context, name string) (status lockproto.LockStatus, err error) {
	h.mu.Lock()
	r := h.rooms[name]
	h.mu.Unlock()
	if r != nil && r.ifOpen(func(r *room) { status = r.status() }) {
		return status, nil
	}
	load := h.records.LoadLock
	if IsDemo(name) {
		load = h.demos.peek
	}
	record, err := load(name)
	return h.describe(name, lock.CoordinatorStatus{Epoch: record.Epoch, Opens: h.since() + record.Lease}), err
}

func (h *Hub) recordsOf(name string) Records {
	if IsDemo(name) {
		return h.demos
	}
	return h.records
}

// Close closes every link, and saves no record after it returns. Members keep
// their leases.
func (h *Hub) Close() {
	h.mu.Lock()
	h.closed = true
	rooms := slices.Collect(maps.Values(h.rooms))
	h.mu.Unlock()
	for _, r := range rooms {
		r.close()
	}
}
