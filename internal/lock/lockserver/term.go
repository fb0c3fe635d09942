package lockserver

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/server/cluster"
)

// lockKind starts the key of every lock's entry in a cluster.
const lockKind = "locks"

// A sharedRecord is a lock's entry in a cluster.
type sharedRecord struct {
	// Term is in charge of the lock, for as long as that term serves.
	Term    string `json:"term,omitempty"`
	Epoch   uint64 `json:"epoch"`
	LeaseMs int64  `json:"lease_ms"`
	Origin  string `json:"origin,omitempty"`
}

// lockKey gives all demo locks one entry, as they have one record.
func lockKey(name string) string {
	if IsDemo(name) {
		name = demoPrefix
	}
	return lockKind + "." + hex.EncodeToString([]byte(name))
}

// termRecords are the Records of one term of a replica. A term is the time for which
// the replica holds its own lease in the cluster. It may save only the locks that it has claimed.
type termRecords struct {
	cluster *cluster.Cluster
	term    *cluster.Term
}

func (t termRecords) LoadLock(name string) (lock.Record, error) {
	if err := t.cluster.Sync(); err != nil {
		return lock.Record{}, err
	}
	var r sharedRecord
	err := t.cluster.Get(lockKey(name)).Decode(&r)
	return lock.Record{Epoch: r.Epoch, Lease: time.Duration(r.LeaseMs) * time.Millisecond, Origin: r.Origin}, err
}

// electionMax is how long a save waits for NATS, since its failure ends every membership.
const electionMax = 12 * time.Second

// SaveLock waits through an election in NATS, but only while the term is sure to be held.
func (t termRecords) SaveLock(name string, record lock.Record) error {
	retrying, stopRetrying := context.WithTimeout(t.term.Context, electionMax)
	defer stopRetrying()
	write := func(r *sharedRecord) error {
		if r.Term != t.term.ID {
			return errCutOff
		}
		r.Epoch = record.Epoch
		r.LeaseMs = record.Lease.Milliseconds()
		r.Origin = record.Origin
		return nil
	}
	return cluster.RetryWhileUnavailable(retrying, func() error {
		// The limits end the retries, but no attempt, so that the error is always the cluster's.
		err := updateRecord(context.Background(), t.cluster, name, write)
		if !t.term.Held() {
			stopRetrying()
		}
		return err
	})
}

// termInCharge returns the term that has charge of a lock, as far as is known, or "".
func (t termRecords) termInCharge(name string) string {
	var r sharedRecord
	err := t.cluster.Get(lockKey(name)).Decode(&r)
	if err != nil || !t.cluster.Serves(r.Term) {
		return ""
	}
	return r.Term
}

// claim takes charge of a lock unless another term has it, and returns the one that does.
func (t termRecords) claim(ctx context.Context, name string) (string, error) {
	inCharge := t.termInCharge(name)
	if inCharge != "" {
		return inCharge, nil
	}
	err := updateRecord(ctx, t.cluster, name, func(r *sharedRecord) error {
		if t.cluster.Serves(r.Term) {
			inCharge = r.Term
			return cluster.Unchanged
		}
		if !t.term.Held() {
			return errCutOff
		}
		r.Term = t.term.ID
		inCharge = t.term.ID
		return nil
	})
	return inCharge, err
}

// Import raises a cluster's record of a lock to one from elsewhere.
func Import(ctx context.Context, to *cluster.Cluster, name string, record lock.Record) error {
	return updateRecord(ctx, to, name, func(r *sharedRecord) error {
		// A replica in charge of the lock would not notice a higher epoch, and would overwrite it.
		if to.Serves(r.Term) {
			if r.Epoch >= record.Epoch {
				return cluster.Unchanged
			}
			return fmt.Errorf("the cluster already serves the lock %q, with lower fences; stop its replicas and import again", name)
		}
		r.Epoch = max(r.Epoch, record.Epoch)
		r.LeaseMs = max(r.LeaseMs, record.Lease.Milliseconds())
		r.Origin = cmp.Or(r.Origin, record.Origin)
		return nil
	})
}

func updateRecord(ctx context.Context, c *cluster.Cluster, name string, change func(*sharedRecord) error) error {
	return c.Update(ctx, lockKey(name), func(e *cluster.Entry) error {
		var r sharedRecord
		if err := e.Decode(&r); err != nil {
			return err
		}
		err := change(&r)
		e.Set(r)
		return err
	})
}
