package lockserver

import (
	"cmp"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
)

const demoPrefix = "demo-"

// IsDemo reports whether a lock is one that strangers may be let into. Such locks
// are capped, and their members learn nothing of each other's whereabouts.
func IsDemo(name string) bool { return strings.HasPrefix(name, demoPrefix) }

// demoRecords keep all demo locks in one record, with the highest of their epochs and
// the longest of their leases. Records are never removed, so strangers could
// otherwise fill the disk with names.
type demoRecords struct {
	records Records

	mu     sync.Mutex
	loaded bool
	stored lock.Record
	// earlierLease is the lease from before the Hub started, for as long as that may run.
	earlierLease time.Duration
	// leases holds what each lock in use has saved, and so relies on.
	leases map[string]time.Duration
}

func (d *demoRecords) LoadLock(string) (lock.Record, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.loaded {
		stored, err := d.records.LoadLock(demoPrefix)
		if err != nil {
			return lock.Record{}, err
		}
		d.loaded = true
		d.stored = stored
		d.stored.Origin = cmp.Or(stored.Origin, rand.Text()) // They share this too.
		d.earlierLease = stored.Lease
	}
	return lock.Record{Epoch: d.stored.Epoch, Lease: d.earlierLease, Origin: d.stored.Origin}, nil
}

// peek is LoadLock, but remembers nothing, since another Hub may be in charge of the locks.
func (d *demoRecords) peek() (lock.Record, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.loaded {
		return d.records.LoadLock(demoPrefix)
	}
	return lock.Record{Epoch: d.stored.Epoch, Lease: d.earlierLease, Origin: d.stored.Origin}, nil
}

// SaveLock may forget the earlier lease. A coordinator saves nothing until that has run
// out, and then first of all that it is over. So no lock relies on a lease that it has not saved.
func (d *demoRecords) SaveLock(name string, record lock.Record) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	merged := lock.Record{Epoch: max(d.stored.Epoch, record.Epoch), Lease: record.Lease, Origin: d.stored.Origin}
	for other, lease := range d.leases {
		if other != name {
			merged.Lease = max(merged.Lease, lease)
		}
	}
	if err := d.records.SaveLock(demoPrefix, merged); err != nil {
		return err
	}
	d.stored = merged
	d.earlierLease = 0
	if record.Lease == 0 {
		delete(d.leases, name)
	} else {
		d.leases[name] = record.Lease
	}
	return nil
}
