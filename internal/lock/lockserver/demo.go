package lockserver

import (
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/setmeet/setmeet/internal/lock"
)

const demoPrefix = "demo-"

// IsDemo reports whether a lock is one that strangers may be let into. Such locks
// are capped, and their members learn nothing of each other's whereabouts.
func IsDemo(name string) bool { return strings.HasPrefix(name, demoPrefix) }

// A policy limits a kind of lock.
type policy struct {
	lock.CoordinatorConfig
	locks, links int        // in use at once; to each
	pace         rate.Limit // messages a second from a link
}

var (
	ordinary = &policy{locks: MaxLocks, links: 2 * lock.MaxMembers, pace: rate.Inf}
	demo     = &policy{lock.CoordinatorConfig{MaxMembers: 32, MaxTTL: 30 * time.Second}, 16, 64, 500}
)

func policyOf(name string) *policy {
	if IsDemo(name) {
		return demo
	}
	return ordinary
}

// A pool keeps all demo locks in one record, with the highest of their epochs and
// the longest of their leases. Records are never removed, so strangers could
// otherwise fill the disk with names.
type pool struct {
	records Records

	mu     sync.Mutex
	loaded bool
	stored lock.Record
	before time.Duration            // the lease from before the Hub, while that may run
	leases map[string]time.Duration // that each lock in use takes to be stored
}

func (p *pool) LoadLock(string) (_ lock.Record, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.loaded {
		p.stored, err = p.records.LoadLock(demoPrefix)
		p.loaded, p.before = err == nil, p.stored.Lease
	}
	return lock.Record{Epoch: p.stored.Epoch, Lease: p.before}, err
}

// peek remembers nothing, since the locks may be in another Hub's charge.
func (p *pool) peek(string) (lock.Record, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.loaded {
		return p.records.LoadLock(demoPrefix)
	}
	return lock.Record{Epoch: p.stored.Epoch, Lease: p.before}, nil
}

// A coordinator saves nothing until the lease from before has run out, and then
// first of all that it is over. So no lock relies on a lease that it has not saved.
func (p *pool) SaveLock(name string, record lock.Record) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	want := lock.Record{Epoch: max(p.stored.Epoch, record.Epoch), Lease: record.Lease}
	for other, lease := range p.leases {
		if other != name {
			want.Lease = max(want.Lease, lease)
		}
	}
	if err := p.records.SaveLock(demoPrefix, want); err != nil {
		return err
	}
	if p.stored, p.before, p.leases[name] = want, 0, record.Lease; record.Lease == 0 {
		delete(p.leases, name)
	}
	return nil
}
