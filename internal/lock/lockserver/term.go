package lockserver

import (
	"context"
	"encoding/hex"
	"fmt"
	"net/http"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/server/cluster"
)

const lockKind = "locks"

// A sharedRecord is a lock's entry in a cluster.
type sharedRecord struct {
	Term    string `json:"term,omitempty"` // that has charge of it, for as long as it serves
	Epoch   uint64 `json:"epoch"`
	LeaseMs int64  `json:"lease_ms"`
}

// lockKey gives all demo locks one entry, as they have one record.
func lockKey(name string) string {
	if IsDemo(name) {
		name = demoPrefix
	}
	return lockKind + "." + hex.EncodeToString([]byte(name))
}

// A charge is the Records of one term.
type charge struct {
	cluster *cluster.Cluster
	term    *cluster.Term
}

var errCutOff = refuse(http.StatusServiceUnavailable, "this server cannot be sure that it still has charge of the lock")

func (c charge) LoadLock(name string) (lock.Record, error) {
	var r sharedRecord
	err := c.cluster.Sync()
	if err == nil {
		err = c.cluster.Get(lockKey(name)).Decode(&r)
	}
	return lock.Record{Epoch: r.Epoch, Lease: time.Duration(r.LeaseMs) * time.Millisecond}, err
}

// electionMax is how long a save waits for NATS, since its failure ends every membership.
const electionMax = 12 * time.Second

// SaveLock waits through an election in NATS, but only while the term is sure to be held.
func (c charge) SaveLock(name string, record lock.Record) error {
	retrying, stopRetrying := context.WithTimeout(c.term.Context, electionMax)
	defer stopRetrying()
	write := func(r *sharedRecord) error {
		if r.Term != c.term.ID {
			return errCutOff
		}
		r.Epoch = record.Epoch
		r.LeaseMs = record.Lease.Milliseconds()
		return nil
	}
	return cluster.RetryWhileUnavailable(retrying, func() error {
		// The limits end the retries, but no attempt, so that the error is always the cluster's.
		err := updateRecord(context.Background(), c.cluster, name, write)
		if !c.term.Held() {
			stopRetrying()
		}
		return err
	})
}

// holder returns the term that has charge of a lock, as far as is known, or "".
func (c charge) holder(name string) string {
	var r sharedRecord
	if c.cluster.Get(lockKey(name)).Decode(&r) != nil || !c.cluster.Serves(r.Term) {
		return ""
	}
	return r.Term
}

// claim takes charge of a lock unless another term has it, and returns the one that does.
func (c charge) claim(ctx context.Context, name string) (term string, err error) {
	if term = c.holder(name); term != "" {
		return term, nil
	}
	err = updateRecord(ctx, c.cluster, name, func(r *sharedRecord) error {
		switch term = r.Term; {
		case c.cluster.Serves(term):
			return cluster.Unchanged
		case !c.term.Held():
			return errCutOff
		}
		r.Term, term = c.term.ID, c.term.ID
		return nil
	})
	return term, err
}

// Import raises a cluster's record of a lock to one from elsewhere.
func Import(ctx context.Context, to *cluster.Cluster, name string, record lock.Record) error {
	return updateRecord(ctx, to, name, func(r *sharedRecord) error {
		switch {
		case !to.Serves(r.Term):
		case r.Epoch >= record.Epoch:
			return cluster.Unchanged
		default:
			return fmt.Errorf("the cluster already serves the lock %q, with lower fences; stop its replicas and import again", name)
		}
		r.Epoch, r.LeaseMs = max(r.Epoch, record.Epoch), max(r.LeaseMs, record.Lease.Milliseconds())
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
