package lockserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/transport"
)

// A Replica serves the locks of a cluster. It has a Hub for those in its own charge,
// and passes the others' requests on as HTTP, whose host is the term in charge.
type Replica struct {
	cluster *cluster.Cluster
	logger  *slog.Logger
	totals  *Totals
	others  *http.Transport

	mu     sync.Mutex
	hub    *Hub // of the present term
	charge charge
	closed bool
}

// NewReplica returns one that has charge of no lock.
func NewReplica(c *cluster.Cluster, logger *slog.Logger) *Replica {
	return &Replica{cluster: c, logger: logger, totals: new(Totals), others: &http.Transport{
		DisableKeepAlives: true, ResponseHeaderTimeout: 5 * time.Second,
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			term, _, _ := strings.Cut(address, ":")
			return c.Dial(ctx, term)
		},
	}}
}

// present begins a Hub with each term.
func (r *Replica) present() (*Hub, charge, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	term := r.cluster.Term()
	switch {
	case r.closed:
		return nil, charge{}, errClosed
	case term == r.charge.term:
		return r.hub, r.charge, nil
	}
	listener, err := r.cluster.Listen(term)
	if err != nil {
		return nil, charge{}, err
	}
	r.charge = charge{r.cluster, term}
	r.hub = NewHub(r.charge, r.logger)
	r.hub.totals, r.hub.inCharge = r.totals, term.Held
	context.AfterFunc(term.Context, r.hub.Close)
	server := &http.Server{Handler: routes(term.Context, r.hub, r.logger), ReadHeaderTimeout: joinMax}
	go server.Serve(listener) //nolint:errcheck // it ends with the term
	return r.hub, r.charge, nil
}

// routes are for other replicas, which have checked who is asking.
func routes(ctx context.Context, hub *Hub, logger *slog.Logger) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/list", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(hub.InUse()) })
	mux.HandleFunc("/status/{name}", func(w http.ResponseWriter, request *http.Request) {
		if status, err := hub.Status(ctx, request.PathValue("name")); err == nil {
			_ = json.NewEncoder(w).Encode(status)
		}
	})
	mux.HandleFunc("/join/{name}", func(w http.ResponseWriter, request *http.Request) {
		if err := hub.Join(ctx, request.PathValue("name"), w, request); err != nil {
			logger.Warn("a forwarded link has failed", "lock", request.PathValue("name"), "error", err)
		}
	})
	return mux
}

const protocolHeader = "Sec-WebSocket-Protocol"

var errSilent = refuse(http.StatusServiceUnavailable, "the server in charge of the lock does not answer; another takes over once its lease has run out")

// Join is Hub.Join, wherever the lock is.
func (r *Replica) Join(ctx context.Context, name string, w http.ResponseWriter, request *http.Request) error {
	hub, own, err := r.present()
	if err != nil {
		return err
	}
	term, err := own.claim(ctx, name)
	switch {
	case err != nil:
		return err
	case term == own.term.ID:
		return hub.Join(ctx, name, w, request)
	}
	(&httputil.ReverseProxy{
		Transport: r.others,
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL, p.Out.Host = &url.URL{Scheme: "http", Host: term, Path: "/join/" + name}, ""
			// No secret has any business in NATS, and a browser's token is among the subprotocols.
			p.Out.Header.Del("Authorization")
			p.Out.Header.Del("Cookie")
			if p.Out.Header.Get(protocolHeader) != "" {
				p.Out.Header.Set(protocolHeader, transport.Subprotocol)
			}
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { err = errSilent },
	}).ServeHTTP(w, request.WithContext(ctx))
	return err
}

func (r *Replica) ask(ctx context.Context, term, path string, answer any) error {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+term+path, nil) // names are checked
	response, err := r.others.RoundTrip(request)
	if err != nil {
		return errSilent
	}
	defer response.Body.Close()
	if json.NewDecoder(response.Body).Decode(answer) != nil {
		return errSilent
	}
	return nil
}

// Status is Hub.Status, wherever the lock is.
func (r *Replica) Status(ctx context.Context, name string) (status lockproto.LockStatus, err error) {
	hub, own, err := r.present()
	if err := cmp.Or(err, r.cluster.Sync()); err != nil {
		return status, err
	}
	if term := own.holder(name); term != "" && term != own.term.ID {
		err = r.ask(ctx, term, "/status/"+name, &status)
		return status, err
	}
	return hub.Status(ctx, name)
}

// List is Hub.List, of all replicas.
func (r *Replica) List(ctx context.Context) ([]lockproto.LockStatus, error) {
	if err := r.cluster.Sync(); err != nil {
		return nil, err
	}
	all, asked := r.InUse(), map[string]bool{r.cluster.Term().ID: true}
	entries, _ := r.cluster.All(lockKind)
	for _, e := range entries {
		var record sharedRecord
		if e.Decode(&record) != nil || asked[record.Term] || !r.cluster.Serves(record.Term) {
			continue
		}
		var theirs []lockproto.LockStatus
		if err := r.ask(ctx, record.Term, "/list", &theirs); err != nil {
			return nil, err
		}
		all, asked[record.Term] = append(all, theirs...), true
	}
	slices.SortFunc(all, func(a, b lockproto.LockStatus) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

// InUse returns the locks in this replica's charge.
func (r *Replica) InUse() []lockproto.LockStatus {
	if hub, _, err := r.present(); err == nil {
		return hub.InUse()
	}
	return []lockproto.LockStatus{}
}

// Totals are of all its terms.
func (r *Replica) Totals() *Totals { return r.totals }

// Close is Hub.Close, and then lets the others take over.
func (r *Replica) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed = true; r.hub != nil {
		r.hub.Close()
	}
	r.cluster.Retire()
}

// passing returns the refusal for a failure of the records that waiting may cure.
func passing(err error) *Refusal {
	if errors.Is(err, cluster.ErrUnavailable) {
		return refuse(http.StatusServiceUnavailable, "%v", err)
	}
	refusal, _ := errors.AsType[*Refusal](err)
	return refusal
}
