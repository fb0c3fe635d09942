package lockserver

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/server/cluster"
)

// A Replica serves the locks of a cluster. It has a Hub for those that it is in
// charge of, and forwards requests for the others to the replica that is.
type Replica struct {
	cluster   *cluster.Cluster
	logger    *slog.Logger
	totals    *Totals
	forwarder *forwarder

	mu      sync.Mutex
	hub     *Hub        // hub belongs to the present term.
	records termRecords // records are that Hub's.
	closed  bool
	epochs  map[string]uint64 // epochs holds an epoch that each lock is known to have reached.
}

// NewReplica returns a Replica that is in charge of no lock.
func NewReplica(c *cluster.Cluster, logger *slog.Logger) *Replica {
	return &Replica{cluster: c, logger: logger, totals: new(Totals), forwarder: newForwarder(c), epochs: map[string]uint64{}}
}

// currentHub returns the Hub of the present term. Each term gets a new one, because
// another replica may have had the locks between two terms.
func (r *Replica) currentHub() (*Hub, termRecords, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, termRecords{}, errClosed
	}
	term := r.cluster.Term()
	if term == r.records.term {
		return r.hub, r.records, nil
	}

	listener, err := r.cluster.Listen(term)
	if err != nil {
		return nil, termRecords{}, err
	}
	r.records = termRecords{cluster: r.cluster, term: term}
	r.hub = NewHub(r.records, r.logger)
	r.hub.totals = r.totals
	r.hub.inCharge = term.Held
	context.AfterFunc(term.Context, r.hub.Close)
	server := &http.Server{Handler: forwardedRoutes(term.Context, r.hub), ReadHeaderTimeout: joinMax}
	go server.Serve(listener) //nolint:errcheck // It ends with the term.
	return r.hub, r.records, nil
}

// claim takes charge of a lock that no replica has. It returns the term that is in charge,
// and its Hub if that term is this replica's.
func (r *Replica) claim(ctx context.Context, name string) (inCharge string, own *Hub, err error) {
	hub, records, err := r.currentHub()
	if err != nil {
		return "", nil, err
	}
	inCharge, err = records.claim(ctx, name)
	if err != nil || inCharge != records.term.ID {
		return inCharge, nil, err
	}
	return inCharge, hub, nil
}

// Join is Hub.Join, wherever the lock is. It takes charge of a lock that no replica has.
func (r *Replica) Join(ctx context.Context, name string, w http.ResponseWriter, request *http.Request) error {
	inCharge, hub, err := r.claim(ctx, name)
	if err != nil {
		return err
	}
	if hub != nil {
		return hub.Join(ctx, name, w, request)
	}
	return r.forwarder.join(ctx, inCharge, name, w, request)
}

// Status is Hub.Status, wherever the lock is.
func (r *Replica) Status(ctx context.Context, name string) (lockproto.LockStatus, error) {
	var status lockproto.LockStatus
	hub, records, hubErr := r.currentHub()
	syncErr := r.cluster.Sync()
	if err := cmp.Or(hubErr, syncErr); err != nil {
		return status, err
	}
	inCharge := records.termInCharge(name)
	if inCharge == "" || inCharge == records.term.ID {
		return hub.Status(ctx, name)
	}
	err := r.forwarder.call(ctx, inCharge, "/status/"+name, &status)
	return status, err
}

// List describes the locks in use on all replicas, in order of name.
func (r *Replica) List(ctx context.Context) ([]lockproto.LockStatus, error) {
	if err := r.cluster.Sync(); err != nil {
		return nil, err
	}
	all := r.InUse()
	asked := map[string]bool{r.cluster.Term().ID: true}
	entries, _ := r.cluster.All(lockKind)
	for _, entry := range entries {
		var record sharedRecord
		if err := entry.Decode(&record); err != nil {
			continue // One unreadable lock must not hide the others.
		}
		if asked[record.Term] || !r.cluster.Serves(record.Term) {
			continue
		}
		asked[record.Term] = true
		var theirs []lockproto.LockStatus
		if err := r.forwarder.call(ctx, record.Term, "/list", &theirs); err != nil {
			return nil, err
		}
		all = append(all, theirs...)
	}
	slices.SortFunc(all, func(a, b lockproto.LockStatus) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

// InUse describes the locks that this replica is in charge of.
func (r *Replica) InUse() []lockproto.LockStatus {
	hub, _, err := r.currentHub()
	if err != nil {
		return []lockproto.LockStatus{}
	}
	return hub.InUse()
}

// Totals returns the counters, which cover all this replica's terms.
func (r *Replica) Totals() *Totals { return r.totals }

// Close is Hub.Close, and then lets the others take over.
func (r *Replica) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	if r.hub != nil {
		r.hub.Close()
	}
	r.cluster.Retire()
}
